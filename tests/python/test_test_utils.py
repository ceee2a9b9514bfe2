import numpy as np
import pytest

import addback as mx
from addback import test_utils as utils

X = np.array([[0.5, -1], [2, 0.25]])
SQUARE = mx.sym.square(mx.sym.var("x"))


@pytest.fixture(autouse=True)
def seeded():
    np.random.seed(0)


def test_tolerances_follow_the_dtype():
    assert utils.almost_equal(mx.nd.array(X), X + 5e-4)
    assert not utils.almost_equal(X, X + 5e-4)
    assert not utils.almost_equal([np.nan], [np.nan])
    assert utils.almost_equal(np.ones((2, 2)), [1, 1])
    assert not utils.almost_equal(np.ones((2, 2)), [1, 1], use_broadcast=False)
    assert utils.same(mx.nd.array(X), X)
    assert not utils.same(X, X.T)


def test_forward_checks():
    assert utils.same(utils.simple_forward(SQUARE, x=X), X * X)
    utils.check_symbolic_forward(SQUARE, [X], [X * X])
    with pytest.raises(AssertionError, match="differs"):
        utils.check_symbolic_forward(SQUARE, {"x": X}, [X])


@pytest.mark.parametrize("req", ["write", "add"])
def test_backward_checks(req):
    utils.check_symbolic_backward(SQUARE, [X], [X], [2 * X * X], grad_req=req)
    with pytest.raises(AssertionError, match="gradient of x"):
        utils.check_symbolic_backward(SQUARE, [X], [X], [X * X], grad_req=req)


def test_numeric_gradient_finds_a_wrong_one():
    utils.check_numeric_gradient(SQUARE * mx.sym.var("y"), [X, X.T], dtype=np.float64)
    with pytest.raises(AssertionError, match="numeric gradient of x"):
        utils.check_numeric_gradient(SQUARE + mx.sym.BlockGrad(SQUARE), [X])


def test_random_values():
    shape = utils.rand_shape_nd(3, 4)
    assert len(shape) == 3 and set(shape) <= {1, 2, 3, 4}
    assert utils.rand_ndarray(shape).shape == utils.random_arrays(shape).shape == shape
    assert utils.rand_ndarray((9,)).asnumpy().std() > 0 and utils.random_arrays((9,)).std() > 0
    with pytest.raises(mx.MXNetError, match="csr"):
        utils.rand_ndarray(shape, "csr")
