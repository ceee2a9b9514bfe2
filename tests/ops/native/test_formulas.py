"""The expression kernel: its primitives over the whole range of float32, and how it cuts tiles."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.counting import imperative_steps
from support.native import forced

import addback as mx

nd = mx.nd
SPECIAL = [0, -0.0, 1, -1, np.inf, -np.inf, np.nan, 88.72, 88.73, -103.9, -104.1, 3.4e38, 1e-45]

# Each with its value in float64, and the largest error in units of the last place.
FUNCTIONS = {
    "exp": (np.exp, 2),
    "expm1": (np.expm1, 3),
    "log": (np.log, 3),
    "log1p": (np.log1p, 4),
    "sqrt": (np.sqrt, 0.5),
    "tanh": (np.tanh, 4),
    "sigmoid": (lambda x: 1 / (1 + np.exp(-x)), 4),
    "erf": (np.vectorize(math.erf), 4),
    "floor": (np.floor, 0),
    "ceil": (np.ceil, 0),
    "trunc": (np.trunc, 0),
    "sign": (np.sign, 0),
}


def natively(function, *arrays, **attributes):
    inputs = [x if isinstance(x, nd.NDArray) else nd.array(x) for x in arrays]
    with imperative_steps() as steps:
        result = function(*inputs, **attributes)
    assert {step.library for step in steps} == {"native"}
    return result.asnumpy()


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_primitive_is_right_to_its_last_places(name):
    function, most = FUNCTIONS[name]
    rng = np.random.default_rng(0)
    any_bits = rng.integers(0, 2**32, 30_000, "uint32").view("float32")
    parts = [
        SPECIAL,
        any_bits[~np.isnan(any_bits)],
        rng.normal(0, 1, 30_000),
        rng.uniform(-110, 110, 30_001),
    ]
    x = np.concatenate(parts).astype("float32")
    found = natively(getattr(nd, name), x)
    with np.errstate(all="ignore"):
        exact = function(x.astype("float64"))
        rounded = exact.astype("float32")
    is_finite = np.isfinite(rounded)
    assert_array_equal(found[~is_finite], rounded[~is_finite])
    error = abs(found[is_finite] - exact[is_finite]) / np.spacing(
        abs(rounded[is_finite]).clip(0, 1e38)
    )
    assert error.max() <= most


@pytest.mark.parametrize("threads", [1, 3, 32])
@pytest.mark.parametrize("name", ["sum", "max", "min"])
@pytest.mark.parametrize(
    ("shape", "axis"),
    [
        ((70_001,), 0),
        ((2, 50_001), 1),
        ((50_001, 3), 0),
        ((30_001, 3), 1),
        ((301, 1500), 0),
        ((37, 50, 41), 1),
        ((37, 50, 41), (0, 2)),
    ],
)
def test_a_reduction_is_shared_out_among_any_threads(shape, axis, name, threads):
    x = np.random.default_rng(0).integers(-999, 999, shape).astype("float32")
    with forced(threads):
        assert_array_equal(
            natively(getattr(nd, name), x, axis=axis).squeeze(), getattr(x, name)(axis)
        )


def test_a_sum_does_not_overflow_on_the_way():
    assert_allclose(natively(nd.mean, np.full(1000, 3e38)), [3e38], rtol=1e-6)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("shape", [(2, 67, 35, 41), (1, 3, 200, 190), (3, 1100, 4, 5)])
def test_operands_of_different_layouts_meet_without_a_copy(shape, threads):
    rng = np.random.default_rng(0)
    x, y, channel = (rng.normal(size=s).astype("float32") for s in (shape, shape, (shape[1], 1, 1)))
    last, out = nd.array(y).to_layout("nhwc"), nd.array(y).to_layout("nhwc")
    with forced(threads):
        assert_array_equal(natively(nd.elemwise_sub, x, last), x - y)
        assert_array_equal(natively(nd.broadcast_mul, last, channel), y * channel)
        assert_array_equal(natively(nd.negative, x, out=out, req="add"), y - x)
