"""Results that the input's own dtype, or the wider one that they are computed in, would spoil."""

import numpy as np
import pytest

import addback as mx

nd = mx.nd
ON_BOOLEANS = {
    "x + 1": (lambda x: x + 1, [2, 1]),
    "x - 1": (lambda x: x - 1, [0, -1]),
    "3 - x": (lambda x: 3 - x, [2, 3]),
    "x * -1e9": (lambda x: x * -1e9, [-(10**9), 0]),
    "x / -1": (lambda x: x / -1, [-1, 0]),
    "4 / x": (lambda x: 4 / x, [4, 0]),
    "x % -3": (lambda x: x % -3, [-2, 0]),
    "3 ** x": (lambda x: 3**x, [3, 1]),
    "-x": (lambda x: -x, [-1, 0]),
}


def mask():
    return nd.array([1, 0], dtype="bool")


@pytest.mark.parametrize(("function", "expected"), ON_BOOLEANS.values(), ids=ON_BOOLEANS)
def test_arithmetic_on_booleans_gives_int64(function, expected):
    graph = function(mx.sym.var("x"))
    for found in function(mask()), graph.eval(x=mask())[0]:
        assert (found.dtype, found.asnumpy().tolist()) == (np.int64, expected)


def test_bounds_on_booleans_give_int64():
    assert nd.maximum(mask(), 3).asnumpy().tolist() == [3, 3]
    assert nd.minimum(mask(), -1).asnumpy().tolist() == [-1, -1]


def test_comparing_booleans_gives_booleans():
    found = mask() == 0
    assert (found.dtype, found.asnumpy().tolist()) == (np.bool_, [False, True])


@pytest.mark.parametrize("name", ON_BOOLEANS)
def test_backward_passes_through_a_boolean_mask(name):
    function, expected = ON_BOOLEANS[name]
    x = nd.array([5, -5])
    x.attach_grad()
    with mx.autograd.record():
        positive = (x > 0).astype("bool")
        y = x * function(positive).astype("float32") + (positive - positive).astype("float32")
    y.backward()
    assert x.grad.asnumpy().tolist() == expected


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int32"])
def test_a_scalar_that_is_no_integer_gives_float64(dtype):
    found = nd._internal._mul_scalar(mask().astype(dtype), scalar=1.5, is_int=False)
    assert (found.dtype, found.asnumpy().tolist()) == (np.float64, [1.5, 0])


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize(("name", "pad"), [("Pooling", 0), ("Pooling_v1", 0), ("Pooling_v1", 1)])
def test_the_maximum_of_an_empty_window_is_finite(name, pad, dtype):
    data = nd.ones((1, 1, 1, 2), dtype=dtype)
    window = {"kernel": (1, 1), "stride": (1, 4), "pad": (0, pad), "pooling_convention": "full"}
    found = getattr(nd, name)(data, pool_type="max", **window).asnumpy()
    assert found.ravel().tolist() == [1 - pad, np.finfo(dtype).min]


def test_booleans_stay_booleans_in_place():
    x = mask()
    x *= 0
    assert x.asnumpy().tolist() == [False, False]


WIDE = 2**53 + 1
ON_WIDE_INTEGERS = {
    "x + n": (lambda x: x + WIDE, [WIDE + 2, 2 * WIDE]),
    "x += n": (lambda x: x.__iadd__(np.int64(WIDE)), [WIDE + 2, 2 * WIDE]),
    "n - x": (lambda x: WIDE - x, [WIDE - 2, 0]),
    "x == n": (lambda x: x == WIDE, [0, 1]),
    "maximum": (lambda x: nd.maximum(WIDE, x), [WIDE, WIDE]),
    "modulo": (lambda x: nd.modulo(x, WIDE), [2, 0]),
}


@pytest.mark.parametrize(("function", "expected"), ON_WIDE_INTEGERS.values(), ids=ON_WIDE_INTEGERS)
def test_integers_that_no_double_holds_are_exact(function, expected):
    assert function(nd.array([2, WIDE], dtype="int64")).asnumpy().tolist() == expected


@pytest.mark.parametrize(
    ("described", "expected"), [((), "int32"), (("float32",), "int32"), (("float64",), "float64")]
)
def test_a_module_follows_a_declared_dtype_unless_told_another(described, expected):
    module = mx.mod.Module(mx.sym.var("data", dtype="int32") % 10, label_names=None)
    module.bind([mx.io.DataDesc("data", (1,), *described)], for_training=False)
    module.init_params()
    found = module.predict(nd.array([123456789], dtype="int32"))
    assert (found.dtype, found.asscalar()) == (np.dtype(expected), 9)
