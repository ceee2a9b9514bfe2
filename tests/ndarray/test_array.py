import copy
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import addback as mx

VALUES = np.arange(24, dtype="float32").reshape(2, 3, 4, 1)


@pytest.fixture(params=["default", "nhwc", "nChw8c"])
def x(request):
    return mx.nd.array(VALUES).to_layout(request.param)


@pytest.mark.parametrize(
    ("view", "shape"),
    [
        (lambda x: x.reshape(6, 4), (6, 4)),
        (lambda x: x.reshape(-1), (24,)),
        (lambda x: x.reshape([0, -3, -2]), (2, 12, 1)),
        (lambda x: x.reshape(shape=(-1, 0, 0), reverse=True), (6, 4, 1)),
        (lambda x: x.flatten(inplace=True), (2, 12)),
        (lambda x: x.expand_dims(1, inplace=True), (2, 1, 3, 4, 1)),
        (lambda x: x.squeeze(inplace=True), (2, 3, 4)),
    ],
)
def test_views_share_memory_and_pass_gradients(x, view, shape):
    y = view(x)
    y += 1
    assert_array_equal(x.asnumpy(), VALUES + 1)
    x.attach_grad()
    with mx.autograd.record():
        y = view(x)
    y.backward(mx.nd.array(VALUES.reshape(shape)))
    assert_array_equal(x.grad.asnumpy(), VALUES)


@pytest.mark.parametrize(
    "duplicate",
    [
        mx.nd.NDArray.copy, mx.nd.NDArray.flatten, mx.nd.NDArray.squeeze, mx.nd.NDArray.asnumpy,
        np.asarray, mx.nd.array, copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x)),
        lambda x: x.astype("float32"), lambda x: x.astype(np.int8), lambda x: x.copyto(mx.cpu()),
        lambda x: x.copyto(mx.nd.empty(x.shape, dtype="float64")), lambda x: x.tostype("default"),
    ],
)  # fmt: skip
def test_copies_are_independent(x, duplicate):
    y = duplicate(x)
    assert_array_equal(np.asarray(y).ravel(), VALUES.ravel())
    y[:] = 0
    assert_array_equal(x.asnumpy(), VALUES)


def test_operators_are_methods(x):
    assert_array_equal(x.sum(axis=1).clip(0, 40).T.asnumpy(), VALUES.sum(1).clip(0, 40).T)
    assert_array_equal(
        x.broadcast_to((2, 2, 3, 4, 5)).asnumpy(), np.broadcast_to(VALUES, (2, 2, 3, 4, 5))
    )


def test_scalars_and_text():
    x = mx.nd.array([[2.5]])
    assert (x.asscalar(), x.item(), float(x), int(x), bool(x)) == (2.5, 2.5, 2.5, 2, True)
    assert repr(x) == "\n[[2.5]]\n<NDArray 1x1 @cpu(0)>"
    assert len({x, x, x.copy()}) == 2


@pytest.mark.parametrize(
    ("misuse", "cause"),
    [
        (bool, "ambiguous"),
        (float, "not a scalar"),
        (lambda x: x.reshape(5, -1), "Reshape"),
        (lambda x: x.reshape(), "one shape"),
        (lambda x: x.copyto(mx.nd.zeros((2, 3, 4, 5))), "shape"),
        (lambda x: x.tostype("csr"), "csr"),
        (lambda x: x.astype("complex64"), "complex64"),
    ],
)
def test_misuse_is_named(misuse, cause):
    with pytest.raises(mx.MXNetError, match=cause):
        misuse(mx.nd.array(VALUES))
