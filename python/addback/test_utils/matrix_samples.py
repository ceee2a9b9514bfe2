"""Random square matrices whose eigenvalues are real, from NumPy's global generator."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from addback.core.types import Array, Shape


def new_orthonormal_matrix_2d(n: int) -> Array:
    return np.linalg.qr(np.random.standard_normal((n, n)))[0]


def new_matrix_with_real_eigvals_2d(n: int) -> Array:
    """Its eigenvalues lie apart within (-1, 1), and its eigenvectors are far from parallel."""
    slots = np.random.permutation(n) + np.random.uniform(0.25, 0.75, n)
    eigenvalues = slots / max(n, 1) * np.random.choice([-1, 1], n)
    stretched = new_orthonormal_matrix_2d(n) * np.random.uniform(1, 2, n)
    vectors = stretched @ new_orthonormal_matrix_2d(n)
    matrix: Array = (vectors * eigenvalues) @ np.linalg.inv(vectors)
    return matrix


def new_sym_matrix_with_real_eigvals_2d(n: int) -> Array:
    """It is symmetric, with eigenvalues that lie apart between 1 and 11."""
    vectors = new_orthonormal_matrix_2d(n)
    eigenvalues = 1 + 10 * (np.arange(n) + np.random.uniform(0.25, 0.75, n)) / max(n, 1)
    matrix: Array = (vectors * eigenvalues) @ vectors.T
    symmetric: Array = (matrix + matrix.T) / 2  # exactly so
    return symmetric


def new_matrix_with_real_eigvals_nd(shape: Shape) -> Array:
    """A batch of what `new_matrix_with_real_eigvals_2d` gives."""
    return _batch(new_matrix_with_real_eigvals_2d, shape)


def new_sym_matrix_with_real_eigvals_nd(shape: Shape) -> Array:
    """A batch of what `new_sym_matrix_with_real_eigvals_2d` gives."""
    return _batch(new_sym_matrix_with_real_eigvals_2d, shape)


def _batch(new_matrix: Callable[[int], Array], shape: Shape) -> Array:
    matrices = np.empty(shape)
    for at in np.ndindex(*shape[:-2]):
        matrices[at] = new_matrix(shape[-1])
    return matrices
