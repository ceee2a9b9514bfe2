"""Results that the input's own dtype, or the wider one that they are computed in, would spoil."""

import numpy as np
import pytest

import addback as mx

nd = mx.nd
BEYOND_BOOLEANS = {
    "x + 1": lambda x: x + 1,
    "x - 1": lambda x: x - 1,
    "x * -1e9": lambda x: x * -1e9,
    "4 / x": lambda x: 4 / x,
    "x % -3": lambda x: x % -3,
    "3 ** x": lambda x: 3**x,
    "-x": lambda x: -x,
    "maximum": lambda x: (nd if isinstance(x, nd.NDArray) else mx.sym).maximum(x, 3),
}


def mask():
    return nd.array([1, 0], dtype="bool")


@pytest.mark.parametrize("function", BEYOND_BOOLEANS.values(), ids=BEYOND_BOOLEANS)
def test_arithmetic_that_bool_cannot_hold_is_refused(function):
    for way in (lambda: function(mask()), lambda: function(mx.sym.var("x")).eval(x=mask())):
        with pytest.raises(mx.MXNetError, match="bool cannot hold"):
            way()


@pytest.mark.parametrize("function", [lambda x: x == 0, lambda x: 1 - x])
def test_a_mask_stays_boolean(function):
    found = function(mask())
    assert (found.dtype, found.asnumpy().tolist()) == (np.bool_, [False, True])


@pytest.mark.parametrize("is_int", [False, True])
def test_integers_are_compared_exactly(is_int):
    x = nd.array([2**62 + 1], dtype="int64")
    assert nd._internal._greater_scalar(x, scalar=2**62, is_int=is_int).asscalar() == 1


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
    ("described", "expected"), [((), "int32"), (("float32",), "float32"), (("float64",), "float64")]
)
def test_a_module_follows_a_declared_dtype_unless_told_another(described, expected):
    module = mx.mod.Module(mx.sym.var("data", dtype="int32") % 10, label_names=None)
    module.bind([mx.io.DataDesc("data", (1,), *described)], for_training=False)
    module.init_params()
    found = module.predict(nd.array([123456789 if expected == "int32" else 19], dtype="int32"))
    assert (found.dtype, found.asscalar()) == (np.dtype(expected), 9)
