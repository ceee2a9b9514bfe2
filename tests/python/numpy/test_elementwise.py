import operator

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support.numpy_mode import assert_same, check

import addback as mx

SMOOTH = """
    absolute arccos arcsin arcsinh arctan arctanh cbrt cos cosh degrees exp expm1 fabs log log10
    log1p log2 negative radians reciprocal sin sinh sqrt square tan tanh
""".split()  # noqa: SIM905
TESTS = ["isnan", "isinf", "isposinf", "isneginf", "isfinite", "logical_not"]
ARITHMETIC = """
    add subtract multiply divide mod power maximum minimum hypot arctan2 copysign floor_divide
""".split()  # noqa: SIM905
SPECIAL = [np.nan, np.inf, -np.inf, 0, -0.0, 0.5, 1.5, 2.5, -0.5, -1.25, 6e4]
DTYPES = ["bool", "uint8", "int8", "int32", "int64", "float16", "float32", "float64"]


def uniform(shape, low=0.2, high=0.9, seed=0):
    return np.asarray(np.random.default_rng(seed).uniform(low, high, shape))


def array(values, dtype):
    return mx.np.array(values, dtype)


def called(name):
    return lambda np, *operands, **out: getattr(np, name)(*operands, **out)


@pytest.mark.parametrize("name", SMOOTH)
def test_smooth_functions_are_numpys(name):
    check(called(name), uniform(3), dtype="float64", takes_out=True)


@pytest.mark.parametrize("name", [*TESTS, "rint", "around", "fix", "floor", "sign", "nan_to_num"])
def test_special_values_are_numpys(name):
    for dtype in ("float16", "float32", "float64"):
        x = np.array(SPECIAL, dtype)
        check(called(name), x, dtype="bool" if name in TESTS else dtype, has_gradient=False)
    check(called(name), np.array([0, -7, 2**62 + 1]), has_gradient=False)


def test_rounding_to_decimals():
    for decimals in (-1, 2):
        check(lambda np, x, n=decimals: x.round(n), uniform(4, -99, 99))
        check(lambda np, x, n=decimals: np.round(x, n), np.array([15, 25, -36]), dtype="int64")
    assert mx.np.around(array([3e38], "float32"), 3).item() == np.float32(3e38)


def test_nan_to_num_works_in_place_and_passes_no_gradient_to_what_it_replaces():
    x = mx.np.array([np.nan, np.inf, 3])
    x.attach_grad()
    with mx.autograd.record():
        y = mx.np.nan_to_num(x, nan=7, posinf=8)
    y.backward()
    assert (y.tolist(), x.grad.tolist()) == ([7, 8, 3], [0, 0, 1])
    assert mx.np.nan_to_num(x, False, 1, 2) is x
    assert x.tolist() == [1, 2, 3]


@pytest.mark.parametrize("name", ARITHMETIC)
def test_arithmetic_is_numpys(name):
    x, y = uniform((2, 3)), uniform((2, 1, 1), seed=1) * (1 if name == "power" else -1)
    check(called(name), x, y, dtype="float64", takes_out=True)
    check(lambda np, x: getattr(np, name)(x, 0.7), x)
    check(lambda np, x: getattr(np, name)(2, x), x)


def test_ldexp_is_exact_and_differentiable():
    check(called("ldexp"), uniform(3), np.array([-2, 0, 5], "int32"))
    assert mx.np.ldexp(array(2.0**-100, "float32"), 200).item() == 2.0**100


@pytest.mark.parametrize(
    "name", ["bitwise_and", "bitwise_or", "bitwise_xor", "lcm", "floor_divide"]
)
def test_functions_of_integers_are_numpys(name):
    x = np.array([[12, -7, 5]], "int32")
    check(called(name), x, np.array([[6], [-4]], "int8"), dtype="int32", takes_out=True)
    check(lambda np, x: getattr(np, name)(9, x), x, dtype="int32")
    wide = 2**60 + 1
    assert getattr(mx.np, name)(array(3, "int64"), wide).item() == getattr(np, name)(3, wide)


def test_masks_combine_with_pythons_operators():
    x = uniform(6)
    check(lambda np, x: ((x > 0.3) & ~(x >= 0.8)) ^ (x < 0.5) | (x == 0), x, dtype="bool")
    assert ((mx.np.array(x) > 0.5) & True).dtype == np.bool_
    with pytest.raises(TypeError, match="takes integers or booleans, got float32"):
        mx.np.ones(2) & 1


@pytest.mark.parametrize("left", DTYPES)
def test_dtypes_mix(left):
    x = np.array([0, 1, 3], left)
    for right in DTYPES:
        y = np.array([2, 1, 1], right)
        floats = [dtype for dtype in (left, right) if "float" in dtype]
        common = np.result_type(*floats or (left, right))
        for function in (operator.add, operator.mul, operator.truediv, operator.lt):
            found = function(array(x, left), array(y, right))
            assert_same(found, function(x, y))
        assert (array(x, left) + array(y, right)).dtype == (
            "int32" if common == "int16" else common
        )
    assert_same(array(x, left) * 1.5, x * 1.5, left if "float" in left else "float32")
    assert_same(array(x, left) > 0.5, x > 0.5, "bool")
    for name in ("absolute", "ceil", "floor", "rint", "square", "sqrt", "isnan", "logical_not"):
        assert_same(getattr(mx.np, name)(array(x, left)), getattr(np, name)(x.astype(float)))


def test_a_destination_may_have_another_dtype_of_the_same_or_a_wider_kind():
    x = same = mx.np.ones(2)
    x += array([1, 2], "float64")
    x *= array([2, 2], "int64")
    x -= 0.5
    x //= 1.25
    assert x is same
    assert_same(x, [2, 4], "float32")
    out = array([1, 1], "float64")
    mx.np.add(x, 3, out=out, req="add")
    mx.np.greater(x, 3, out=out, req="add")
    assert out.tolist() == [6, 9]
    assert mx.np.sum(x, out=array(0, "float16")).item() == 6
    counts = array([1, 2], "int32")
    for change in (operator.iadd, operator.itruediv):
        for other in (x, 0.5):
            with pytest.raises(TypeError, match="float32, which an array of int32 cannot hold"):
                change(counts, other)
    assert counts.tolist() == [1, 2]


def test_a_gradient_passes_through_a_destination_of_another_dtype():
    x, out = array([1, 2], "float64"), mx.np.zeros(2)
    x.attach_grad()
    with mx.autograd.record():
        mx.np.multiply(x, 3, out=out)
    out.backward()
    assert x.grad.tolist() == [3, 3]


def test_numpys_further_keywords_are_taken_at_their_defaults_alone():
    x = mx.np.ones(2)
    assert mx.np.add(x, x, where=True, casting="same_kind").tolist() == [2, 2]
    with pytest.raises(NotImplementedError, match="exp: where is False"):
        mx.np.exp(x, where=False)


@pytest.mark.parametrize("shapes", [[(2, 3)] * 3, [(3,), (2, 1), ()], [(), (2,), (0, 1)]])
def test_where_broadcasts(shapes):
    mask = uniform(shapes[0]) > 0.4
    x, y = uniform(shapes[1], seed=1), uniform(shapes[2], seed=2)
    for operands in ((x, y), (x.astype("float32"), y.astype("int32"))):
        check(called("where"), mask, *operands, dtype=operands[0].dtype)
        check(lambda np, c, x: np.where(c, x, -np.inf).clip(-1, 1), mask, operands[0])
        check(lambda np, c, x: np.where(c, 2, x), mask, operands[0])
    check(lambda np, c: np.where(c, 1, 0), mask, dtype="float32")


def test_where_loses_no_digits_and_leaks_no_nan():
    mask, ids = array([1, 0], "bool"), array([1, 2], "int64")
    assert mx.np.where(mask, ids, 2**60 + 1).tolist() == [1, 2**60 + 1]
    assert mx.np.where(mask, ids, 3).dtype == np.int64
    assert mx.np.where(mask, ids, 0.5).tolist() == [1, 0.5]
    assert mx.np.where(array([1e-300, 0], "float64"), mx.np.ones(2), 0).tolist() == [1, 0]
    assert mx.np.where(mask, mx.np.array([1, np.nan]), 0).tolist() == [1, 0]


def test_clip_takes_numbers_and_arrays():
    x = uniform((2, 3))
    for low, high in ((0.3, 0.7), (None, 0.5), (0.5, None), (0.7, 0.3)):
        check(lambda np, x, a=low, b=high, **out: np.clip(x, a, b, **out), x, takes_out=True)
    check(lambda np, x, low: x.clip(min=low, max=0.8), x, uniform(3, seed=1))
    check(lambda np, x: np.clip(x, 0.5, 2), np.arange(4), dtype="float32")
    check(lambda np, x: np.clip(x, None, 2), np.arange(4), dtype="int64")
    assert_array_equal(mx.np.clip(mx.np.ones(1), np.nan, 2).asnumpy(), [np.nan])


def test_masks_and_moments_run_on_native_kernels():
    x, y = (mx.sym.var(name).as_np_ndarray() for name in "xy")
    chosen = mx.sym.np.where(x > y, x, y) + mx.sym.np.where(mx.sym.np.isnan(x), 0, x)
    graph = (chosen.var(axis=0) + chosen.mean() + chosen.std(ddof=1)).as_nd_ndarray()
    with mx.np_shape():
        executor = graph.simple_bind(mx.cpu(), x=(4, 5), y=(5,))
        executor.forward(is_train=True)
        executor.backward(mx.nd.ones((5,)))
        assert "numpy" not in {step.library for step in executor.plan().steps}


def test_recorded_calls_keep_their_own_numbers():
    x = mx.np.array([1, 2])
    x.attach_grad()
    with mx.autograd.record():
        y = x * 2 + x * 5 + (3 - x) + mx.np.where(x > 1, x, 7) + mx.np.where(x > 1, x, 9)
    y.backward()
    assert (y.tolist(), x.grad.tolist()) == ([25, 19], [6, 8])
