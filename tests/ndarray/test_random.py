import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import addback as mx

# Parameters, mean and variance.
DISTRIBUTIONS = {
    "uniform": ((1, 7), 4, 3),
    "normal": ((5, 2), 5, 4),
    "poisson": ((3,), 3, 3),
    "exponential": ((2,), 2, 4),
    "gamma": ((3, 2), 6, 12),
    "negative_binomial": ((3, 0.25), 9, 36),
    "generalized_negative_binomial": ((4, 0.5), 4, 12),
}


@pytest.fixture(autouse=True)
def seeded():
    mx.random.seed(0)


@pytest.mark.parametrize("name", DISTRIBUTIONS)
def test_numbers_and_arrays_give_the_same_distribution(name):
    parameters, mean, variance = DISTRIBUTIONS[name]
    arrays = [mx.nd.full(2, value) for value in parameters]
    sampler = getattr(mx.nd.random, name)
    for samples in (sampler(*parameters, (2, 20000)), sampler(*arrays, 20000)):
        assert (samples.shape, samples.dtype) == ((2, 20000), np.float32)
        assert_allclose([samples.asnumpy().mean(), samples.asnumpy().var()], [mean, variance], 0.05)


def test_a_seed_repeats_the_stream():
    first, second = mx.random.randn(2, 3), mx.random.randn(2, 3)
    mx.random.seed(0)
    assert_array_equal(mx.random.normal(shape=(2, 3)).asnumpy(), first.asnumpy())
    assert (first.asnumpy() != second.asnumpy()).all()


def test_out_gives_the_shape_and_dtype():
    out = mx.nd.ones((3, 50), dtype="float64")
    assert mx.nd.random.uniform(2, 3, out=out, req="add") is out
    assert 3 <= out.min().item() < out.max().item() < 4
    assert mx.nd.random.uniform().shape == (1,)


def test_discrete_samplers():
    assert set(mx.nd.random.randint(-1, 2, 100).asnumpy()) == {-1, 0, 1}
    assert mx.nd.random.multinomial(mx.nd.array([[0, 1], [1, 0]])).asnumpy().tolist() == [1, 0]
    shuffled = mx.nd.random.shuffle(mx.nd.arange(50)).asnumpy().tolist()
    assert shuffled != sorted(shuffled) == list(range(50))


def test_bad_arguments_are_named():
    with pytest.raises(mx.MXNetError, match="all numbers or all NDArrays"):
        mx.nd.random.uniform(0, mx.nd.ones(2))
    with pytest.raises(TypeError, match="low and high must be numbers"):
        mx.nd.random.randint(0, mx.nd.ones(2))
    with pytest.raises(mx.MXNetError, match="seed"):
        mx.random.seed(0.5)


def test_a_large_uniform_draw_continues_one_stream():
    mx.random.seed(3)
    whole = mx.nd.random.uniform(-1, 2, (7, 10_000)).asnumpy()
    mx.random.seed(3)
    assert (whole == [mx.nd.random.uniform(-1, 2, 10_000).asnumpy() for _ in range(7)]).all()
