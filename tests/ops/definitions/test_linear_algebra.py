"""What the generic checks of each Case cannot show of `linalg`."""

import numpy as np
import pytest

import addback as mx

nd, linalg = mx.nd, mx.nd.linalg


def drawn(*shape):
    return np.random.default_rng(sum(shape)).uniform(-1, 1, shape)


def double(values):
    return nd.array(values, dtype="float64")


FACTORIZATIONS = {
    "potrf": linalg.potrf,
    "upper potrf": lambda a: linalg.potrf(a, lower=False),
    "eigenvectors": lambda a: linalg.syevd(a)[0],
    "eigenvalues": lambda a: linalg.syevd(a)[1],
}


@pytest.mark.parametrize("function", FACTORIZATIONS.values(), ids=FACTORIZATIONS)
def test_a_symmetric_gradient_is_the_derivative_along_symmetric_changes(function):
    root, change = drawn(2, 4, 5), drawn(2, 4, 4)
    start, change = root @ root.swapaxes(1, 2) + np.eye(4), change + change.swapaxes(1, 2)
    a = double(start)
    a.attach_grad()
    with mx.autograd.record():
        y = function(a)
    head = drawn(*y.shape) + 0.5
    y.backward(double(head))
    up, down = (function(double(start + h * change)).asnumpy() for h in (1e-6, -1e-6))
    found = a.grad.asnumpy()
    np.testing.assert_allclose(found, found.swapaxes(1, 2), atol=1e-12)
    assert (found * change).sum() == pytest.approx((head * (up - down)).sum() / 2e-6, rel=1e-6)


def test_equal_eigenvalues_have_a_finite_gradient():
    a = nd.eye(3)
    a.attach_grad()
    with mx.autograd.record():
        trace = linalg.syevd(a)[1].sum()
    trace.backward()
    assert a.grad.asnumpy().tolist() == np.eye(3).tolist()


@pytest.mark.parametrize("lower", [True, False])
@pytest.mark.parametrize("rightside", [True, False])
@pytest.mark.parametrize("transpose", [True, False])
def test_trsm_undoes_trmm_and_neither_reads_the_other_triangle(lower, rightside, transpose):
    a, b = drawn(37, 37) + 4 * np.eye(37), drawn(37, 37).T
    read = np.tril(a) if lower else np.triu(a)
    factor, a = read.T if transpose else read, double(np.where(read == 0, np.nan, a))
    options = {"lower": lower, "rightside": rightside, "transpose": transpose}
    product = linalg.trmm(a, double(b), **options)
    np.testing.assert_allclose(
        product.asnumpy(), b @ factor if rightside else factor @ b, atol=1e-12
    )
    np.testing.assert_allclose(linalg.trsm(a, product, **options).asnumpy(), b, atol=1e-12)


def test_a_nan_spoils_only_its_own_matrix():
    found = linalg.inverse(nd.array([[[2]], [[np.nan]]])).asnumpy()
    np.testing.assert_equal(found.ravel(), [0.5, np.nan])


def test_a_single_matrix_gives_one_element():
    a = nd.array([[1, 2], [2, 4]])
    a.attach_grad()
    with mx.autograd.record():
        y = linalg.det(a) + linalg.sumlogdiag(a)
    y.backward()
    assert y.shape == (1,)
    np.testing.assert_allclose(a.grad.asnumpy(), [[5, -2], [-2, 1.25]], rtol=1e-6)


@pytest.mark.parametrize(
    ("function", "values", "cause"),
    [
        (linalg.inverse, [[1, 2], [2, 4]], "singular"),
        (linalg.potrf, [[1, 2], [2, 1]], "not positive definite"),
        (linalg.det, [[1, 2]], r"expected \(..., n, n\)"),
        (linalg.gelqf, [[1], [2]], "m <= n"),
        (linalg.maketrian, [1, 2], "no triangle has 2 elements"),
        (lambda a: linalg.extractdiag(a, offset=1), [[1]], "offset 1 is outside"),
    ],
)
def test_refusals(function, values, cause):
    with pytest.raises(mx.MXNetError, match=cause):
        function(nd.array(values))
