import numpy as np
import pytest
from support.numpy_mode import check

import addback as mx
from addback.base import MXNetError

CALLS = [
    ("zeros", ()),
    ("zeros", (2, 0)),
    ("ones", ()),
    ("ones", 3),
    ("full", (2, 3), 1.5),
    ("arange", 0),
    ("arange", 4),
    ("arange", 5, -2, -1.5),
    ("linspace", -2, 4, 9),
    ("linspace", 0, 1, 4, False),
    ("logspace", 0, 2, 5, False, 3),
    ("eye", 3),
    ("eye", 2, 0),
    ("eye", 4, 3, -1),
    ("identity", 2),
    *[(name, size) for name in ("blackman", "hamming", "hanning") for size in (-1, 1, 6)],
]


@pytest.mark.parametrize("call", CALLS, ids=str)
def test_arrays_are_numpys_in_float32(call):
    check(lambda np: getattr(np, call[0])(*call[1:]), dtype="float32")


@pytest.mark.parametrize("dimensions", [(3,), (2, 0), (2, 3, 2)])
def test_indices_are_int32(dimensions):
    check(lambda np: np.indices(dimensions), dtype="int32")


def test_integer_linspace_rounds_down():
    check(lambda np: np.linspace(-2, 4, 9, dtype="int32"), dtype="int32")
    assert mx.np.linspace(0, 1, 4, endpoint=False, retstep=True)[1] == 0.25


@pytest.mark.parametrize("shape", [(), (2, 0), (2, 3)])
@pytest.mark.parametrize("dtype", ["float32", "int32", "bool"])
def test_like_functions_keep_shape_and_dtype(shape, dtype):
    x = np.ones(shape, dtype)
    check(lambda np, x: [np.zeros_like(x), np.ones_like(x), np.full_like(x, 3)], x, dtype=dtype)
    check(lambda np, x, **out: np.full_like(x, 2, "int64", **out), x, takes_out=True)
    empty = mx.np.empty_like(mx.np.array(x, dtype), shape=(1, 2))
    assert (empty.shape, empty.dtype) == ((1, 2), dtype)


def test_like_functions_pass_no_gradient():
    check(lambda np, x: x + np.full_like(x, 2), np.arange(3.0))


def test_full_takes_booleans_arrays_and_wide_integers():
    check(lambda np: np.full(2, True), dtype="bool")
    check(lambda np, x: np.full((2, 3), x), np.arange(3.0), dtype="float64")
    assert mx.np.full((1, 2), [0.1, 2], "float64").tolist() == [[0.1, 2]]
    for wide in (2**60 + 1, 2**60 + 2):
        x = mx.np.full(1, wide, "int64")
        assert x.tolist() == mx.np.full_like(x, wide).tolist() == [wide]


def test_an_array_of_one_element_serves_as_a_number():
    assert mx.np.arange(mx.np.array(3)).tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mx.np.zeros(-1), "-1"),
        (lambda: mx.np.eye(1, -1), "-1"),
        (lambda: mx.np.ones(2, order="F"), "order is 'F'"),
        (lambda: mx.np.arange(0, 3, 0), "step 0"),
        (lambda: mx.np.linspace(0, 1, 2.5), "num is 2.5"),
        (lambda: mx.np.logspace(0, 1, axis=1), "axis is 1"),
        (lambda: mx.np.indices((200,), "int8"), "int8 cannot hold"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(MXNetError, match=message):
        call()
