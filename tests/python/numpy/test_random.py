"""The samplers of NumPy mode, against the distributions of NumPy's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import addback as mx

COUNT = 4000
PARAMETERS = {
    "beta": (0.5, 3),
    "chisquare": (3,),
    "exponential": (2,),
    "gamma": (0.7, 3),
    "gumbel": (1, 2),
    "logistic": (1, 2),
    "lognormal": (1, 0.5),
    "normal": (1, 2),
    "pareto": (3,),
    "power": (3,),
    "rayleigh": (2,),
    "uniform": (-1, 3),
    "weibull": (3,),
}
WITHOUT_GRADIENT = {"beta", "chisquare", "gamma", "power", "uniform"}

random = mx.np.random


@pytest.fixture(autouse=True)
def _seeded():
    mx.npx.random.seed(1)


def assert_follows(found, name, *parameters):
    """By Kolmogorov's distance, which exceeds this bound for one seed in 100,000."""
    expected = np.sort(getattr(np.random.default_rng(0), name)(*parameters, 10 * COUNT))
    below = np.searchsorted(expected, np.sort(found)) / len(expected)
    assert np.abs(below - np.arange(COUNT) / COUNT).max() < 2.6 / COUNT**0.5


def run(symbol, **arrays):
    with mx.np_shape():
        given = {name: x.as_nd_ndarray() for name, x in arrays.items()}
        return mx.sym.load_json(symbol.tojson()).bind(mx.cpu(), given).forward()[0].asnumpy()


@pytest.mark.parametrize(("name", "parameters"), PARAMETERS.items())
def test_numbers_as_parameters(name, parameters):
    for values in (parameters, [2 * x for x in parameters]):
        found = getattr(random, name)(*values, size=COUNT)
        assert (type(found), found.dtype) == (mx.np.ndarray, "float32")
        assert_follows(found.asnumpy(), name, *values)
    assert_follows(run(getattr(mx.sym.np.random, name)(*parameters, COUNT)), name, *parameters)
    assert getattr(random, name)(*parameters).shape == ()
    assert getattr(random, name)(*parameters, size=(2, 0)).shape == (2, 0)


@pytest.mark.parametrize(("name", "parameters"), PARAMETERS.items())
def test_an_array_as_the_last_parameter(name, parameters):
    *first, last = parameters
    array, size = mx.np.array([last, 2 * last]), (COUNT, 2)
    symbol = getattr(mx.sym.np.random, name)(*first, mx.sym.var("x").as_np_ndarray(), size)
    for found in (getattr(random, name)(*first, array, size).asnumpy(), run(symbol, x=array)):
        assert_follows(found[:, 0], name, *first, last)
        assert_follows(found[:, 1], name, *first, 2 * last)
    assert len(set(getattr(random, name)(*first, mx.np.ones(3) * last).tolist())) == 3


@pytest.mark.parametrize(("name", "parameters"), PARAMETERS.items())
def test_gradients_are_those_at_fixed_noise(name, parameters):
    def sample(*values):
        mx.npx.random.seed(2)
        return getattr(random, name)(*values, size=(4, 2))

    arrays = [mx.np.array([x, x], "float64") for x in parameters]
    for x in arrays:
        x.attach_grad()
    with mx.autograd.record():
        y = sample(*arrays)
    y.backward()
    for i, x in enumerate(arrays):
        up, down = (sample(*arrays[:i], x + h, *arrays[i + 1 :]).asnumpy() for h in (0.01, -0.01))
        slope = 0 if name in WITHOUT_GRADIENT else (up - down).sum(0) / 0.02
        assert_allclose(x.grad.asnumpy(), slope, 1e-3, 1e-3)


def test_write_requests():
    out = mx.np.ones((2, 3), "float64")
    assert random.normal(5, 0, (2, 3), "float64", out=out, req="add") is out
    random.normal(mx.np.array([1, 2, 3]), 0, (2, 3), "float64", out=out, req="add")
    assert out.tolist() == [[7, 8, 9]] * 2


def test_beta_with_tiny_parameters_is_a_coin():
    found = random.beta(1e-4, 3e-4, COUNT).asnumpy()
    assert found.mean() == pytest.approx(0.25, abs=0.03)


def test_shapes_and_dtypes():
    assert random.rand(2, 3).shape == random.randn(2, 3).shape == (2, 3)
    assert random.rand(COUNT * 4, dtype="float16").asnumpy().max() < 1
    assert random.uniform(mx.np.zeros((2, 1)), mx.np.ones(3, "int32")).shape == (2, 3)
    assert mx.npx.random.normal_n(mx.np.zeros(2), 1, 3).shape == (3, 2)
    assert mx.npx.random.uniform_n(0, 1, (3, 1), "float64").dtype == "float64"
    assert (random.randint(3).shape, random.randint(3).dtype) == ((), "int64")
    assert set(random.randint(-1, 2, 100).tolist()) == {-1, 0, 1}


def test_bernoulli():
    prob = np.array([0, 0.2, 1])
    by_prob = mx.npx.random.bernoulli(mx.np.array(prob), size=(COUNT, 3), dtype="bool")
    assert_allclose(by_prob.asnumpy().mean(0), prob, 0.15)
    by_logit = mx.npx.random.bernoulli(logit=np.log(0.25), size=COUNT)
    assert by_logit.asnumpy().mean() == pytest.approx(0.2, abs=0.03)


def test_choice():
    p = mx.np.array([0.1, 0, 0.9], "float16")
    assert_allclose(np.bincount(random.choice(3, COUNT, p=p).asnumpy()) / COUNT, p.asnumpy(), 0.2)
    assert sorted(random.choice(5, 5, replace=False).tolist()) == [0, 1, 2, 3, 4]
    rows = mx.np.array([[1, 2], [3, 4], [5, 6]])
    symbol = mx.sym.np.random.choice(mx.sym.var("a").as_np_ndarray(), 3, False)
    assert sorted(run(symbol, a=rows).tolist()) == rows.tolist()
    assert sorted(random.choice(rows, 2, False, p).tolist()) == [[1, 2], [5, 6]]


def test_shuffle():
    rows = np.arange(40).reshape(20, 2).tolist()
    x = mx.np.array(rows)
    random.shuffle(x)
    assert x.tolist() != rows == sorted(x.tolist())


@pytest.mark.parametrize("convert", [list, mx.np.array])
def test_multinomial(convert):
    counts = random.multinomial(COUNT, convert([0.1] * 10 + [0]), (2, 3)).asnumpy()
    assert (counts.shape, counts.dtype) == ((2, 3, 11), "int64")
    assert (counts.sum(-1) == COUNT).all()
    assert_allclose(counts.mean((0, 1)) / COUNT, [0.1] * 10 + [0], 0.1)


@pytest.mark.parametrize("cov", [[[2, -1, 0], [-1, 1, 0.5], [0, 0.5, 3]], np.ones((3, 3))])
def test_multivariate_normal(cov):
    means = [[1, 2, 3], [0, 0, 0]]
    found = random.multivariate_normal(mx.np.array(means), mx.np.array(cov), COUNT).asnumpy()
    assert_allclose(found.mean(0), means, atol=0.12)
    assert_allclose(np.cov(found[:, 0].T), cov, atol=0.25)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: random.normal(0, -1), "scale >= 0, got -1"),
        (lambda: random.gumbel(0, mx.np.array([1, -2])), "scale >= 0, got -2"),
        (lambda: random.gamma(mx.np.zeros(2)), "shape > 0"),
        (lambda: random.weibull(np.nan), "a > 0"),
        (lambda: random.uniform(mx.np.zeros(3), 1, 2), "do not broadcast to size"),
        (lambda: random.uniform(dtype="int32"), "expected float16"),
        (lambda: mx.npx.random.bernoulli(mx.np.array([2])), "prob in"),
        (lambda: mx.npx.random.bernoulli(0.5, 0.5), "either prob or logit"),
        (lambda: random.choice(2, 3, replace=False), "cannot choose 3 of 2"),
        (lambda: random.choice(2, 2, False, [1, 0]), "2 or more weights"),
        (lambda: random.multinomial(1, [0.7, 0.7, 0]), "expected at most 1"),
        (lambda: random.multivariate_normal([0, 0], [[1, 2], [2, 1]]), "semidefinite"),
    ],
)
def test_bad_parameters(call, message):
    with pytest.raises(ValueError, match=message):
        call()
