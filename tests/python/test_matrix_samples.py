"""The random matrices of `mx.test_utils`."""

import numpy as np

from addback import test_utils


def test_eigenvalues_are_real_and_matrices_as_named():
    np.random.seed(0)
    general = test_utils.new_matrix_with_real_eigvals_nd((2, 3, 5, 5))
    assert general.shape == (2, 3, 5, 5)
    assert np.isrealobj(np.linalg.eigvals(general))
    symmetric = test_utils.new_sym_matrix_with_real_eigvals_nd((2, 4, 4))
    assert (symmetric == symmetric.swapaxes(1, 2)).all()
    assert np.linalg.eigvalsh(symmetric).min() > 1
    basis = test_utils.new_orthonormal_matrix_2d(4)
    np.testing.assert_allclose(basis @ basis.T, np.eye(4), atol=1e-12)
