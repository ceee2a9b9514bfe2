import numpy as np
import pytest
from numpy.testing import assert_array_equal

import addback as mx

CASES = {
    "zeros": (lambda **k: mx.nd.zeros(2, **k), [0, 0]),
    "ones": (lambda **k: mx.nd.ones([1, 2], **k), [[1, 1]]),
    "full": (lambda **k: mx.nd.full((2,), 3, **k), [3, 3]),
    "full of an array": (lambda **k: mx.nd.full((2, 2), mx.nd.arange(2), **k), [[0, 1], [0, 1]]),
    "arange": (lambda **k: mx.nd.arange(1, 5, 2, repeat=2, **k), [1, 1, 3, 3]),
    "linspace": (lambda **k: mx.nd.linspace(0, 4, 3, **k), [0, 2, 4]),
    "eye": (lambda **k: mx.nd.eye(2, 3, 1, **k), [[0, 1, 0], [0, 0, 1]]),
}


@pytest.mark.parametrize("name", CASES)
def test_creation_honours_dtype_out_and_req(name):
    make, want = CASES[name]
    assert_array_equal(make(ctx=mx.cpu()).asnumpy(), np.float32(want), strict=True)
    assert_array_equal(make(dtype="int32").asnumpy(), np.int32(want), strict=True)
    out = mx.nd.ones(np.shape(want), dtype="float64")
    assert make(out=out, req="add") is out
    assert_array_equal(out.asnumpy(), np.float64(want) + 1)


def test_array_is_float32_unless_copied_from_an_ndarray():
    assert mx.nd.array(np.arange(2)).dtype == np.float32
    assert mx.nd.array(mx.nd.arange(2, dtype="int8")).dtype == np.int8
    assert mx.nd.array([2**60 + 1], dtype="int64").item() == 2**60 + 1


def test_concatenate_and_moveaxis():
    x = np.arange(24).reshape(2, 3, 4)
    joined = mx.nd.concatenate([mx.nd.array(x), mx.nd.array(-x)], axis=1)
    want = np.moveaxis(np.concatenate([x, -x], 1), 0, -1)
    assert_array_equal(mx.nd.moveaxis(joined, 0, -1).asnumpy(), want)


def test_from_numpy_shares_unless_told_to_copy():
    source = np.zeros(2)
    shared, copied = mx.nd.from_numpy(source), mx.nd.from_numpy(source, zero_copy=False)
    source += 1
    assert (shared.sum().item(), copied.sum().item(), copied.dtype) == (2, 0, np.float64)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: mx.nd.array([[1], [1, 2]]), "cannot make an array"),
        (lambda: mx.nd.array([1, None]), "real numbers"),
        (lambda: mx.nd.array([1j]), "real numbers"),
        (lambda: mx.nd.zeros((2, -1)), "negative"),
        (lambda: mx.nd.zeros(2.5), "shape is 2.5"),
        (lambda: mx.nd.zeros(2, 3), "ctx is 3"),
        (lambda: mx.nd.zeros(2, stype="csr"), "csr array needs two axes"),
        (lambda: mx.nd.from_numpy(np.zeros(4)[::2]), "contiguous"),
    ],
)
def test_bad_input_is_named(make, cause):
    with pytest.raises(mx.MXNetError, match=cause):
        make()
