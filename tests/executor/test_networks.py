"""The plans of whole networks."""

import addback as mx

from .networks import convolution, pooling

S = mx.sym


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
    # The image on entry.
    assert [shape for shape in moved if shape[0] == batch] == [(batch, 3, 16, 16)]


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
