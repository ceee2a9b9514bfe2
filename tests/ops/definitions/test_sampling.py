"""The distributions of the samplers that `mx.nd.random`'s tests leave out."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import addback as mx

from ..cases.random.sampling import PARAMETERS

# The mean and the variance under those parameters.
MOMENTS = {
    "uniform": (1, 4 / 3),
    "normal": (1, 4),
    "gamma": (6, 18),
    "exponential": (1 / 2, 1 / 4),
    "poisson": (4, 4),
    "negative_binomial": (4.5, 11.25),
    "generalized_negative_binomial": (2, 4),
}


@pytest.fixture(autouse=True)
def seeded():
    mx.random.seed(0)


@pytest.mark.parametrize("name", PARAMETERS)
def test_samples_like_an_array_have_their_moments(name):
    drawn = getattr(mx.nd.random, f"{name}_like")(mx.nd.ones(50_000), **PARAMETERS[name]).asnumpy()
    assert_allclose([drawn.mean(), drawn.var()], MOMENTS[name], 0.05)


def test_multinomial_draws_each_row_by_its_probabilities():
    rows = np.array([[0.1, 0.6, 0.3], [0.7, 0.05, 0.25]])
    drawn, logs = (y.asnumpy() for y in mx.nd.random.multinomial(mx.nd.array(rows), 10_000, True))
    assert_allclose([np.bincount(row) / row.size for row in drawn], rows, atol=0.02)
    assert_allclose(logs, np.log(np.take_along_axis(rows, drawn, 1)), 1e-5)
