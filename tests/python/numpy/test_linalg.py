import importlib

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.numpy_mode import check

import addback as mx


def drawn(*shape):
    return np.random.default_rng(len(shape)).uniform(-1, 1, shape)


def invertible(*shape):
    return drawn(*shape) + 3 * np.eye(shape[-1])


def symmetric(np, a):
    return a + np.swapaxes(a, -1, -2)


@pytest.mark.parametrize(
    ("shape", "ord", "axis"),
    [
        ((), None, None),
        ((2, 3, 2), None, None),
        ((2, 0), None, 1),
        ((3, 2), 2, None),
        ((3, 2), np.inf, None),
        ((3,), -np.inf, None),
        *(((2, 3), ord, -1) for ord in (None, 0, 1, 2, 3, -1.5, np.inf)),
        *(((2, 2, 3), ord, (2, 0)) for ord in ("fro", "nuc", 1, -1, 2, -2, np.inf, -np.inf)),
    ],
)
@pytest.mark.parametrize("keepdims", [False, True])
def test_norms_are_numpys(shape, ord, axis, keepdims):
    def compute(np, x, **out):
        return np.linalg.norm(x, ord, axis, keepdims, **out)

    check(compute, np.asarray(drawn(*shape)), takes_out=True)


@pytest.mark.parametrize("name", ["inv", "det", "slogdet"])
@pytest.mark.parametrize("shape", [(3, 3), (2, 2, 2), (0, 2, 2)])
def test_inverses_and_determinants_are_numpys(name, shape):
    check(lambda np, a: getattr(np.linalg, name)(a), invertible(*shape))


@pytest.mark.parametrize(
    ("a", "b"), [((3, 3), (3,)), ((3, 3), (2, 3, 2)), ((2, 3, 3), (1, 3, 2)), ((0, 0), (0, 2))]
)
def test_solve_is_numpys(a, b):
    check(
        lambda np, *x, **out: np.linalg.solve(*x, **out), invertible(*a), drawn(*b), takes_out=True
    )


def test_solve_takes_a_vector_for_each_matrix():
    a, b = invertible(3, 3, 3), drawn(3, 3)
    x = mx.np.linalg.solve(mx.np.array(a), mx.np.array(b)).asnumpy()
    assert_allclose(np.einsum("bij,bj->bi", a, x), b, atol=1e-6)


def test_tensors_stand_for_matrices():
    a = invertible(4, 4)
    check(lambda np, a: np.linalg.tensorinv(a, 1), a.reshape(4, 2, 2))
    check(lambda np, a, b: np.linalg.tensorsolve(a, b, (1, 0)), a.reshape(2, 2, 4), drawn(4))


@pytest.mark.parametrize("shape", [(3, 3), (2, 2, 4), (4, 2), (0, 1)])
def test_svd_is_numpys_reduced_one(shape):
    def compute(module, a):
        return module.linalg.svd(a, **({"full_matrices": False} if module is np else {}))

    check(compute, drawn(*shape))


def test_symmetric_decompositions_are_numpys():
    def eigh(np, a):
        values, vectors = np.linalg.eigh(symmetric(np, a))
        return values, vectors * vectors  # their signs are free

    a = invertible(2, 3, 3)
    check(eigh, a)
    check(lambda np, a: np.linalg.cholesky(symmetric(np, a)), a)
    for side in "LU":
        check(lambda np, a, side=side: np.linalg.eigvalsh(a, side), a, has_gradient=False)


def test_eig_and_pinv_are_numpys():
    a = np.triu(drawn(2, 3, 3))
    check(lambda np, a: np.linalg.eig(a), a, has_gradient=False)
    check(lambda np, a: np.linalg.eigvals(a), np.array([[1, 2], [3, 4]]), dtype="float32")
    check(lambda np, a: np.linalg.pinv(a), drawn(2, 3), has_gradient=False)
    rcond = np.array([0.01, 0.9])
    check(lambda np, *x: np.linalg.pinv(*x), drawn(2, 3, 2), rcond, has_gradient=False)


def test_a_repeated_eigenvalue_stays_real():
    basis = np.random.default_rng(0).normal(size=(50, 5, 5))
    a = basis * [1, 1, 1, 2, 2] @ np.linalg.inv(basis)
    assert np.iscomplexobj(np.linalg.eigvals(a))
    values, vectors = (x.asnumpy() for x in mx.np.linalg.eig(mx.np.array(a, "float64")))
    assert_allclose(a @ vectors, vectors * values[:, None], atol=1e-8)
    assert (np.linalg.matrix_rank(vectors) == 5).all()


def test_a_missing_gradient_is_an_error():
    a = mx.np.array(invertible(2, 2))
    a.attach_grad()
    with pytest.raises(mx.MXNetError, match="no gradient"), mx.autograd.record():
        mx.np.linalg.pinv(a).backward()


def test_the_rest_goes_through_numpy():
    assert importlib.import_module("addback.numpy.linalg") is mx.np.linalg
    for compute in (lambda np, a: np.linalg.qr(a), lambda np, a: np.linalg.matrix_power(a, 3)):
        check(compute, drawn(3, 3), has_gradient=False, in_graphs=False)


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("eig", [[[0, 1], [-1, 0]]], "complex"),
        ("solve", [[[1, 1], [1, 1]], [1, 2]], "singular"),
        ("solve", [[[1, 0], [0, 1]], [1, 2, 3]], "B has shape"),
        ("svd", [[1, 2]], "m, n"),
        ("pinv", [[[1, 2]], [1, 2]], "rcond"),
        ("norm", [[[1, 2]], 3], "matrices take"),
        ("norm", [[1, 2], "nuc"], "two axes"),
        ("norm", [[1, 2], "max"], "expected a number"),
        ("tensorinv", [[[1, 2]], 1], "equal sizes"),
        ("tensorsolve", [[[1, 2]], [1]], "square"),
    ],
)
def test_bad_input_is_refused(name, arguments, message):
    with pytest.raises(mx.MXNetError, match=message):
        getattr(mx.np.linalg, name)(*(mx.np.array(x) if type(x) is list else x for x in arguments))
