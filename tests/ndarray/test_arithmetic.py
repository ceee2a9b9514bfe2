import operator

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import addback as mx

A, B = np.float32([[1, 2, 3], [4, 5, 6]]), np.float32([3, 2, 1.5])
FUNCTIONS = {
    "add": np.add, "subtract": np.subtract, "multiply": np.multiply, "divide": np.divide,
    "modulo": np.mod, "power": np.power, "maximum": np.maximum, "minimum": np.minimum,
    "equal": np.equal, "not_equal": np.not_equal, "greater": np.greater, "lesser": np.less,
    "greater_equal": np.greater_equal, "lesser_equal": np.less_equal,
    "logical_and": np.logical_and, "logical_or": np.logical_or, "logical_xor": np.logical_xor,
}  # fmt: skip
PAIRS = [(A, B), (B, A), (A, 2), (2, A), (A, 3.0), (np.float32(3), A), (A, np.int64(4))]


def lifted(*values):
    return [mx.nd.array(value) if isinstance(value, np.ndarray) else value for value in values]


@pytest.mark.parametrize(
    "name", ["add", "sub", "mul", "truediv", "mod", "pow", "eq", "ne", "gt", "ge", "lt", "le"]
)
def test_operators_match_numpy(name):
    function = getattr(operator, name)
    for pair in PAIRS:
        got = function(*lifted(*pair))
        assert got.dtype == np.float32
        assert_allclose(got.asnumpy(), function(*pair), rtol=1e-6)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions_take_arrays_numbers_and_requests(name):
    function = getattr(mx.nd, name)
    assert function(2, 3) == FUNCTIONS[name](2, 3)
    for pair in PAIRS:
        out = mx.nd.ones(A.shape)
        assert function(*lifted(*pair), out=out, req="add") is out
        assert_allclose(out.asnumpy(), 1 + FUNCTIONS[name](*pair), rtol=1e-6)


@pytest.mark.parametrize("name", ["logical_and", "logical_or", "logical_xor"])
def test_logical_functions_take_zero_for_false(name):
    x, y = np.float32([0, 0, 2, -3]), np.float32([0, 5, 0, 1])
    for pair in [(x, y), (x, 0), (0, y), (x, 2), (2, y)]:
        assert_allclose(getattr(mx.nd, name)(*lifted(*pair)).asnumpy(), FUNCTIONS[name](*pair))


@pytest.mark.parametrize("name", ["iadd", "isub", "imul", "itruediv", "imod"])
@pytest.mark.parametrize("other", [B, 4])
def test_inplace_operators_write_through_views(name, other):
    function, x = getattr(operator, name), mx.nd.array(A)
    view = x[:]
    assert function(view, *lifted(other)) is view
    assert_allclose(x.asnumpy(), function(A.copy(), other), rtol=1e-6)


def test_inplace_operators_cannot_grow_an_array():
    x = mx.nd.array(B)
    with pytest.raises(mx.MXNetError, match=r"\(3,\).*\(2, 3\)"):
        x += mx.nd.array(A)
    assert_array_equal(x.asnumpy(), B)


def test_unary_operators_and_matmul():
    a, b = lifted(A, B)
    assert_array_equal((-a).asnumpy(), -A)
    assert_array_equal(abs(a - 3).asnumpy(), abs(A - 3))
    assert_array_equal((a @ a.T).asnumpy(), A @ A.T)
    assert_array_equal((a @ b).asnumpy(), A @ B)


@pytest.mark.parametrize("function", [operator.add, operator.eq, operator.matmul])
def test_numpy_arrays_are_no_operands(function):
    for pair in ((mx.nd.array(B), B), (B, mx.nd.array(B))):
        with pytest.raises(TypeError, match=r"mx\.nd\.array"):
            function(*pair)
