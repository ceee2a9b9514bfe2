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


@pytest.mark.parametrize("stype", ["csr", "row_sparse"])
def test_checks_take_sparse_arrays(stype):
    x = utils.rand_ndarray((40, 3), stype, density=0.5)
    assert x.stype == stype and 30 < np.count_nonzero(x.asnumpy()) < 90
    dense, stypes = x.asnumpy(), {"x": stype}
    assert utils.check_symbolic_forward(SQUARE, [x], [dense**2])[0].stype == stype
    grads = utils.check_symbolic_backward(SQUARE, [x], [x], [2 * dense**2], grad_stypes=stypes)
    assert grads["x"].stype == stype
    utils.check_numeric_gradient(SQUARE, [x], grad_stype_dict=stypes)


def test_power_law_doubles_rows():
    x = utils.rand_ndarray((5, 16), "csr", density=0.25, distribution="powerlaw")
    assert np.diff(x.indptr.asnumpy()).tolist() == [1, 2, 4, 8, 5]


def test_consistency_finds_a_difference():
    bindings = [
        {"ctx": mx.cpu(), "x": (3, 2), "type_dict": {"x": t}} for t in ("float32", "float64")
    ]
    assert utils.check_consistency(SQUARE, bindings)["x"].dtype == np.float64
    with pytest.raises(AssertionError, match="x of binding 0"):
        utils.check_consistency([mx.sym.BlockGrad(SQUARE, name=SQUARE.name), SQUARE], bindings)


def test_optimizers_are_compared():
    slow, fast = (mx.optimizer.SGD(learning_rate=rate, momentum=0.9) for rate in (0.1, 0.2))
    utils.compare_optimizer(slow, slow, (3, 2), np.float32)
    with pytest.raises(AssertionError):
        utils.compare_optimizer(slow, fast, (3, 2), np.float32)


def test_generator_checks():
    buckets, probs = utils.gen_buckets_probs_with_ppf(lambda p: p, 4)
    utils.verify_generator(np.random.rand, buckets, probs, 2000)
    with pytest.raises(AssertionError, match="p-values"):
        utils.verify_generator(lambda n: np.random.rand(n) ** 2, buckets, probs, 2000)
    normal = np.random.randn
    assert utils.mean_check(normal, 0, 1, 2000) and not utils.mean_check(normal, 0.2, 1, 2000)
    assert utils.var_check(normal, 1, 2000) and not utils.var_check(normal, 1.2, 2000)


def test_a_share_of_errors_and_shared_memory():
    utils.assert_almost_equal_with_err([1, 2, 3, 4], [1, 2, 3, 5], etol=0.25)
    with pytest.raises(AssertionError, match="1 of 4"):
        utils.assert_almost_equal_with_err([1, 2, 3, 4], [1, 2, 3, 5], etol=0.2)
    x = mx.nd.array(X)
    assert utils.same_array(x, x.reshape(2, 2)) and not utils.same_array(x, x.copy())
    assert utils.same(x, X)


def test_environment_is_restored():
    with pytest.raises(KeyError), utils.environment("MXNET_HOME", "elsewhere"):
        assert mx.base.data_dir() == "elsewhere"
        raise KeyError
    assert mx.base.data_dir() != "elsewhere"


@pytest.mark.parametrize("stype", ["default", "row_sparse"])
def test_finite_differences_move_one_element_at_a_time(stype):
    x = mx.sym.var("x", stype=stype)
    point = [mx.nd.array([[1, 2], [0, 0], [-1, 3]]).tostype(stype)]
    mx.test_utils.check_numeric_gradient(mx.sym.dot(x, x, True), point, numeric_eps=0.5)
    with pytest.raises(AssertionError, match="numeric gradient of x"):
        mx.test_utils.check_numeric_gradient(x * mx.sym.BlockGrad(x), point, numeric_eps=0.5)
