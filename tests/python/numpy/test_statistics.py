import numpy as np
import pytest
from support.numpy_mode import assert_same, check

import addback as mx

X = np.random.default_rng(0).uniform(-1, 1, (2, 3, 2))
AXES = [None, -1, (2, 0)]


@pytest.mark.parametrize("name", ["var", "std"])
@pytest.mark.parametrize(("axis", "ddof"), list(zip(AXES, [0, 1, 2])))
def test_spreads_are_numpys(name, axis, ddof):
    def compute(np, x, **out):
        return getattr(x, name)(axis, ddof=ddof, keepdims=ddof == 1, **out)

    check(compute, X, takes_out=True)
    check(compute, (X * 100).astype("int8"), dtype="float32")


def test_variance_survives_a_large_mean():
    assert mx.np.array([1e6, 1e6 + 1]).var().item() == 0.25


@pytest.mark.parametrize("axis", AXES)
def test_averages_are_numpys(axis):
    check(lambda np, x: np.average(x, axis, returned=True), X)
    check(lambda np, x, w: np.average(x, axis, w, returned=True), X, X[::-1] + 2)


def test_weights_may_lie_along_the_axis():
    check(lambda np, x, w: np.average(x, 1, w, returned=True), X, np.array([1.0, 2, 4]))
    with pytest.raises(ValueError, match=r"weights has shape \(2,\)"):
        mx.np.average(mx.np.array(X), 1, [1, 2])


@pytest.mark.parametrize("method", ["linear", "lower", "higher", "midpoint", "nearest"])
def test_percentiles_are_numpys(method):
    check(lambda np, x: np.percentile(x, 37, 1, method=method, keepdims=True), X)
    check(lambda np, x, q: np.quantile(x, q, (2, 0), method=method), X, np.array([0.1, 0.6]))
    found = mx.np.quantile(mx.np.array(X, "float32"), [0, 0.5, 1], interpolation=method)
    assert_same(found, np.quantile(X, [0, 0.5, 1], method=method), "float32")


def test_a_quantile_out_of_range_is_refused():
    with pytest.raises(ValueError, match=r"quantile outside \[0, 1\]"):
        mx.np.quantile(mx.np.ones(3), 50)


def test_histograms_are_numpys():
    check(lambda np, x: np.histogram(x, 4, (-1, 0.5)), X)
    check(lambda np, x: np.histogram(x, 3), X, in_graphs=False)
    check(lambda np, x, edges: np.histogram(x, edges), np.arange(5), np.array([0.5, 1.5, 9], "f"))


def test_bincount_is_numpys():
    ids = np.array([3, 0, 3, 1] * 70, "int8")
    check(lambda np, x: np.bincount(x, minlength=6), ids, dtype="int64", in_graphs=False)
    check(lambda np, x, w: np.bincount(x, w), ids[:4], X.ravel()[:4], in_graphs=False)
    with pytest.raises(ValueError, match="values from -1"):
        mx.np.bincount(mx.np.array([-1, 2], "int32"))
    with pytest.raises(TypeError, match="takes integers"):
        mx.np.bincount(mx.np.ones(2))


def test_differences_are_numpys():
    for n in range(5):
        check(lambda np, x, n=n: np.diff(x, n, 1), X)
    check(lambda np, x: np.diff(x), X > 0, dtype="bool")
    check(lambda np, x, y: np.diff(x, prepend=0.5, append=y), X, X[::-1])
    check(lambda np, x, y: np.diff(x, axis=0, prepend=y), X, np.array(2.0))
    check(lambda np, x, y: np.ediff1d(x, 3, y), X, X[0])
    check(lambda np, x, y, z: np.ediff1d(x, y, z), np.array(1.0), X[0], X[1, :0])


def test_polynomials_are_numpys():
    for degree in (0, 3):
        check(lambda np, p, x: np.polyval(p, x), X.ravel()[: degree + 1], X[1])
    assert mx.np.polyval(mx.np.array([2, 1], "int32"), 0.5).item() == 2
    assert mx.np.polyval([2, 1], mx.np.array([3])).tolist() == [7]


def test_weights_get_a_gradient_where_the_data_wants_none():
    x, weights = mx.np.array([1, 3]), mx.np.ones(2)
    x.attach_grad("null")
    weights.attach_grad()
    with mx.autograd.record():
        mean = mx.np.average(x, weights=weights)
    mean.backward()
    assert (x.grad, weights.grad.tolist()) == (None, [-0.5, 0.5])
