"""Tasks that emit no step: views, joins whose parts are in place, and constants."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.plans import plan_faults, poison_memory

import addback as mx

from ..networks import assert_agree, convolution, head_gradients, randomize, snapshot

S = mx.sym
IMAGES = S.var("data", shape=(2, 8, 5, 6))


def operators(executor):
    return [step.op for step in executor.plan().steps if step.kind == "kernel"]


def checked(symbol, req="null"):
    """An executor that has run, and agrees with NumPy."""
    executors = []
    for library in ("native", "numpy"):
        with mx.kernels.prefer(library):
            executors.append(executor := randomize(symbol.simple_bind(mx.cpu(), grad_req=req)))
        assert plan_faults(executor.plan(), executor) == []
        poison_memory(executor, executor.plan())
        executor.forward(is_train=req != "null")
        if req != "null":
            executor.backward(head_gradients(executor))
    assert_agree(*map(snapshot, executors))
    return executors[0]


def test_slices_transpositions_and_broadcasts_become_strides():
    rows = convolution(IMAGES, 6).reshape((0, 0, -1)).transpose((0, 2, 1)).reshape((0, -1, 2, 3))
    first = S.broadcast_axis(S.slice_axis(rows, axis=3, begin=0, end=1), axis=3, size=2)
    others = S.reverse(S.slice_axis(rows, axis=3, begin=1, end=None), axis=1)
    assert operators(checked(S.exp(first * others))) == ["Convolution", "elemwise_mul+exp"]


def test_a_shuffle_of_channels_is_one_copy():
    groups = convolution(IMAGES, 6).reshape((0, 2, 3, 5, 6)).swapaxes(1, 2)
    steps = checked(convolution(groups.reshape((0, 6, 5, 6)), 4)).plan().steps
    layers = [number for number, step in enumerate(steps) if step.flops]
    assert [step.op for step in steps[layers[0] + 1 : layers[1]]] == ["Reshape"]


def test_a_product_reads_a_transposed_factor_where_it_lies():
    heads = IMAGES.transpose((0, 2, 1, 3))
    assert len(checked(S.batch_dot(heads, heads, transpose_b=True)).plan().steps) == 1


def test_backward_does_not_read_a_variable_through_a_slice():
    """So the next batch may be loaded before it."""
    symbol = S.square(S.slice_axis(IMAGES, axis=1, begin=0, end=2))
    executor = symbol.simple_bind(mx.cpu())
    executor.forward(is_train=True, data=mx.nd.ones((2, 8, 5, 6)))
    executor.arg_dict["data"][:] = 5
    executor.backward(mx.nd.ones((2, 2, 5, 6)))
    assert_array_equal(executor.grad_dict["data"].asnumpy()[:, :2], 2)


def test_a_gradient_is_not_added_into_a_broadcast():
    x = S.tanh(IMAGES)
    checked(S.Group([S.sin(x), S.tanh(S.sum(x, axis=1))]), "write")
    checked(S.Group([S.tanh(S.sum(x, axis=1)), S.sin(x)]), "write")


def dense_block(x, layers):
    for _ in range(layers):
        x = S.concat(x, convolution(S.relu(S.BatchNorm(x)), 8))
    return x


@pytest.mark.parametrize("req", ["null", "write"])
def test_convolutions_write_into_nested_concats(req):
    executor = checked(convolution(dense_block(convolution(IMAGES, 8), 3), 4), req)
    assert not {"Concat", "_copy"} & {
        step.op for step in executor.plan().steps if "concat" in step.node
    }


def test_a_concat_copies_only_the_parts_that_are_elsewhere():
    inner = S.tanh(IMAGES)
    executor = checked(S.sin(S.concat(inner, IMAGES, inner, S.exp(IMAGES), dim=3)))
    assert operators(executor) == ["tanh", "exp", "_copy", "_copy", "sin"]


def joined_weights():
    parts = [S.var(name, shape=(3, 240)) for name in ("first", "second")]
    return S.FullyConnected(
        IMAGES.tile((3, 1, 1, 1)), S.concat(parts[0] * 2, S.sin(parts[1]), dim=0), num_hidden=6
    )


def test_weights_are_joined_once_and_again_after_a_change():
    executor = checked(joined_weights())
    assert operators(executor) == ["tile", "FullyConnected"]
    assert len(executor.plan()._lowered.derivations) == 1  # only their packed form is kept
    arrays = executor.arg_dict
    arrays["first"][:], arrays["second"][1:] = 0, 0
    (bias,) = (x.asnumpy() for name, x in arrays.items() if name.endswith("bias"))
    found = executor.forward()[0].asnumpy() - bias
    assert_allclose(found[:, [0, 1, 2, 4, 5]], 0, atol=1e-6)
    assert abs(found[:, 3]).min() > 1e-3


def test_constants_that_differ_only_in_a_scalar_are_not_shared():
    weight, x = mx.nd.ones((2, 3)), mx.nd.ones((1, 3))
    symbols = [
        S.FullyConnected(S.var("x"), S.var("w") * k, num_hidden=2, no_bias=True) for k in (2, 3)
    ]
    executors = [symbol.bind(mx.cpu(), {"x": x, "w": weight}) for symbol in symbols]
    assert [each.forward()[0].asnumpy().tolist() for each in executors] == [[[6, 6]], [[9, 9]]]


def test_what_needs_no_variable_is_computed_once_unless_it_is_random():
    ramp = S.sin(S.arange(6)).reshape((1, 1, 1, 6))
    assert operators(checked(S.broadcast_mul(IMAGES, ramp))) == ["broadcast_mul"]
    executor = (IMAGES + S.random.uniform(shape=(2, 8, 5, 6))).simple_bind(
        mx.cpu(), grad_req="null"
    )
    first = executor.forward()[0].asnumpy()
    assert not np.array_equal(first, executor.forward()[0].asnumpy())
