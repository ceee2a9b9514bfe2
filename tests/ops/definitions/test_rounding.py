"""Weights are rounded so that no CPU saturates, and no further than they must be."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import addback as mx
from addback.ops.definitions.quantized import rounding
from addback.ops.definitions.quantized.rounding import PAIR_LIMIT, rounded_weights, weight_steps

SHAPES = [
    (9, 40),
    (9, 7),
    (5, 1),
    (6, 8, 1, 1),
    (6, 4, 3, 3),
    (6, 3, 7, 7),
    (6, 1, 3, 3),
    (4, 5, 3),
    (4, 3, 2, 3, 3),
]
DRAWS = {
    "normal": lambda rng, shape: rng.standard_normal(shape),
    "of one sign": lambda rng, shape: -rng.uniform(0.98, 1, shape),
    "tiny": lambda rng, shape: rng.standard_normal(shape) * 1e-30,
    "with outliers": lambda rng, shape: rng.standard_cauchy(shape),
}


@pytest.fixture(params=DRAWS)
def draw(request):
    return lambda shape: DRAWS[request.param](np.random.default_rng(0), shape).astype("float32")


def rounded(weight, limits_pairs=True):
    """The codes, and the steps in a shape that multiplies them."""
    steps = weight_steps(weight, limits_pairs)
    return rounded_weights(weight, steps), steps.reshape(-1, *[1] * (weight.ndim - 1))


def pair_sums(codes):
    """Of the weights that are neighbours in a row of the kernel, with the channels last."""
    width = codes.shape[-1] if codes.ndim > 2 else 1
    rows = np.moveaxis(codes, 1, -1).reshape(-1, width * codes.shape[1]).astype(int)
    return rows[:, :-1:2] + rows[:, 1::2]


@pytest.mark.parametrize("shape", SHAPES)
def test_codes_are_within_a_step_and_their_pairs_within_the_limit(shape, draw):
    weight = draw(shape)
    codes, steps = rounded(weight)
    assert codes.dtype == np.int8 and (abs(weight / steps - codes) < 1).all()
    assert abs(pair_sums(codes)).max(initial=0) <= PAIR_LIMIT
    # The limit costs a bit at most.
    assert abs(codes.reshape(len(codes), -1)).max(1).min() >= 63


@pytest.mark.parametrize("shape", SHAPES)
def test_without_the_limit_the_largest_weight_gets_the_largest_code(shape, draw):
    weight = draw(shape)
    codes, steps = rounded(weight, limits_pairs=False)
    assert (abs(weight / steps - codes) < 1).all()
    assert (abs(codes.reshape(len(codes), -1)).max(1) == 127).all()


@pytest.mark.parametrize(("first", "second"), [(True, True), (True, False), (False, False)])
@pytest.mark.parametrize("shape", SHAPES)
def test_rounding_again_loses_nothing(shape, first, second, draw):
    once = np.multiply(*rounded(draw(shape), first))
    assert_allclose(np.multiply(*rounded(once, second)), once, rtol=1e-6)


@pytest.mark.parametrize("limits_pairs", [True, False])
@pytest.mark.parametrize("shape", SHAPES)
def test_the_errors_of_a_filter_cancel(shape, limits_pairs, draw):
    weight = draw(shape)
    codes, steps = rounded(weight, limits_pairs)
    assert abs((weight / steps - codes).reshape(len(codes), -1).sum(1)).max() <= 0.501


def test_each_filter_is_rounded_by_itself(draw, monkeypatch):
    weight = draw((7, 4, 3, 3))
    weight[2] = 0
    codes, steps = rounded(weight)
    assert not codes[2].any() and steps[2] == 0
    monkeypatch.setattr(rounding, "_CACHED", 80)
    assert_array_equal(rounded(weight)[0], codes)
    assert_array_equal(rounded(weight[4:5])[0], codes[4:5])


@pytest.mark.parametrize("shape", [(0, 4), (3, 0), (3, 0, 2, 2)])
def test_an_empty_weight_has_no_codes(shape):
    assert rounded(np.zeros(shape, "float32"))[0].shape == shape


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_weight_that_is_no_number_is_refused(value):
    with pytest.raises(mx.MXNetError, match="NaN or infinite"):
        weight_steps(np.float32([[1, value]]))
