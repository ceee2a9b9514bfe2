"""Whole networks on the fast path, against the same on the NumPy reference."""

import json
from itertools import cycle

import numpy as np
from hypothesis import given, settings

import addback as mx
from addback.ndarray.invoke import call

from .networks import (
    assert_agree,
    convolution,
    head_gradients,
    networks,
    pooling,
    randomize,
    snapshot,
)

S = mx.sym


def bind(network, is_fast):
    symbol = network.symbol(with_libraries=is_fast)
    names = symbol.list_arguments()
    shapes, _, aux_shapes = symbol.infer_shape(data=network.shape)
    requests = dict(zip(names, cycle(network.requests)))
    args = {name: mx.nd.zeros(shape) for name, shape in zip(names, shapes)}
    # NaN shows a kernel that reads what it should overwrite, or skips an element.
    grads = {n: x + (np.nan if requests[n] == "write" else 0.5) for n, x in args.items()}
    for arrays in (args, grads) if is_fast else ():
        arrays["data"] = arrays["data"].to_layout(network.layout)
    aux = [mx.nd.zeros(shape) for shape in aux_shapes]
    with mx.kernels.prefer(*[] if is_fast else ["numpy"]):
        return randomize(symbol.bind(mx.cpu(), args, grads, requests, aux))


def run_both(network, is_train, backward_count):
    fast, reference = bind(network, is_fast=True), bind(network, is_fast=False)
    arguments = [array.asnumpy() for array in fast.arg_arrays]
    for executor in (fast, reference):
        executor.forward(is_train=is_train)
    for _ in range(backward_count):
        for executor in (fast, reference):
            executor.backward(head_gradients(executor))
        assert_agree(snapshot(fast), snapshot(reference))
    for array, before in zip(fast.arg_arrays, arguments):
        np.testing.assert_array_equal(array.asnumpy(), before)


@settings(max_examples=100)
@given(networks())
def test_training_with_backward_twice(network):
    run_both(network, is_train=True, backward_count=2)


@settings(max_examples=40)
@given(networks())
def test_backward_after_inference(network):
    run_both(network, is_train=False, backward_count=1)


@settings(max_examples=60)
@given(networks())
def test_inference_follows_changing_arguments(network):
    network = network._replace(requests=["null"])
    fast, reference = bind(network, is_fast=True), bind(network, is_fast=False)
    for seed in range(2):
        for executor in (fast, reference):
            randomize(executor, seed).forward()
        assert_agree(snapshot(fast), snapshot(reference))


@settings(max_examples=40)
@given(networks())
def test_gradients_are_those_of_autograd(network):
    """The tape shares no scheduling with an executor, whichever kernels that prefers."""
    network = network._replace(requests=["write"])
    executor = bind(network, is_fast=True)
    arrays = {name: x.copy() for name, x in {**executor.arg_dict, **executor.aux_dict}.items()}
    for name in executor.arg_dict:
        arrays[name].attach_grad()
    with mx.autograd.record():
        outputs = evaluate(network.symbol(with_libraries=False), arrays)
    mx.autograd.backward(outputs, head_gradients(executor))
    executor.forward(is_train=True)
    executor.backward(head_gradients(executor))
    assert_agree(
        {name: grad.asnumpy() for name, grad in executor.grad_dict.items()},
        {name: arrays[name].grad.asnumpy() for name in executor.grad_dict},
    )


def evaluate(symbol, arrays):
    graph, values = json.loads(symbol.tojson()), []
    for node in graph["nodes"]:
        if node["op"] == "null":
            values.append(arrays[node["name"]])
        else:
            inputs = [values[entry[0]] for entry in node["inputs"]]
            values.append(call(mx.nd.NDArray, node["op"], *inputs, **node.get("attrs", {})))
    return [values[entry[0]] for entry in graph["heads"]]


def normalized(x, channels, kernel, stride=1):
    x = convolution(x, channels, kernel, stride=(stride, stride), no_bias=True)
    return S.BatchNorm(x, fix_gamma=False)


def bottleneck(x, width, stride, projects):
    y = S.relu(normalized(x, width, 1))
    y = S.relu(normalized(y, width, 3, stride))
    shortcut = normalized(x, 4 * width, 1, stride) if projects else x
    return S.relu(normalized(y, 4 * width, 1) + shortcut)


def test_a_resnet_trains_without_numpy_and_in_one_activation_layout():
    batch = 5  # no weight has this many rows
    x = pooling(S.relu(normalized(S.var("data"), 16, 7, 2)), "max")
    for width, stride, projects in [(8, 1, True), (8, 1, False), (16, 2, True), (16, 1, False)]:
        x = bottleneck(x, width, stride, projects)
    x = S.Pooling(x, global_pool=True, kernel=(1, 1), pool_type="avg")
    symbol = S.FullyConnected(S.flatten(x), num_hidden=10)
    requests = {name: "write" for name in symbol.list_arguments() if name != "data"}
    with mx.kernels.prefer("native"):
        plan = symbol.simple_bind(mx.cpu(), grad_req=requests, data=(batch, 3, 16, 16)).plan()

    assert [step for step in plan.steps if step.library == "numpy"] == []
    moved = [
        step.writes[0].spec.shape for step in plan.steps if step.kind in ("reorder", "copy_back")
    ]
    assert [shape for shape in moved if shape[0] == batch] in ([], [(batch, 3, 16, 16)])


def test_a_chain_of_ten_thousand_nodes_runs_in_constant_memory():
    symbol = S.var("data")
    for _ in range(10_000):
        symbol = symbol + 1
    executor = symbol.simple_bind(mx.cpu(), data=(4,))
    executor.forward(is_train=True)
    executor.backward(mx.nd.full(4, 3))
    assert executor.outputs[0].asnumpy().tolist() == [10_000] * 4
    assert executor.grad_dict["data"].asnumpy().tolist() == [3] * 4
    assert executor.plan().arena_bytes <= 256
