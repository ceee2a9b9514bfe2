import numpy as np
import pytest

import addback as mx

X = np.array([[0, 1, 0], [0, 0, 0], [2, 0, 3], [0, 0, 0]], np.float32)
sparse_stypes = pytest.mark.parametrize("stype", ["row_sparse", "csr"])


@sparse_stypes
def test_storage_types_come_from_variables_json_or_stype_dict(stype):
    declared = mx.sym.var("x", stype=stype) * 2
    for executor in (
        declared.simple_bind(mx.cpu(), x=X.shape),
        mx.sym.load_json(declared.tojson()).simple_bind(mx.cpu(), x=X.shape),
        (mx.sym.var("x") * 2).simple_bind(mx.cpu(), stype_dict={"x": stype}, x=X.shape),
    ):
        (y,) = executor.forward(x=mx.nd.array(X))
        assert executor.arg_dict["x"].stype == y.stype == stype
        np.testing.assert_array_equal(y.asnumpy(), 2 * X)


@pytest.mark.parametrize(("req", "times"), [("write", 1), ("add", 2)])
def test_the_weight_of_a_csr_product_gets_a_row_sparse_gradient(req, times):
    net = mx.sym.dot(mx.sym.var("x", stype="csr"), mx.sym.var("w", stype="row_sparse"))
    executor = net.simple_bind(mx.cpu(), {"w": req}, x=X.shape, w=(3, 2))
    for _ in range(2):
        executor.forward(True, x=mx.nd.array(X).tostype("csr"))
        executor.backward(mx.nd.ones((4, 2)))
    assert executor.grad_dict["w"].stype == "row_sparse"
    np.testing.assert_array_equal(executor.grad_dict["w"].asnumpy(), times * X.T @ np.ones((4, 2)))


@sparse_stypes
@pytest.mark.parametrize("head_stype", ["default", "row_sparse", "csr"])
def test_head_gradients_may_have_any_storage_type(stype, head_stype):
    executor = mx.sym.square(mx.sym.var("x", stype=stype)).simple_bind(mx.cpu(), x=X.shape)
    executor.forward(True, x=mx.nd.array(X))
    executor.backward(mx.nd.array(X).tostype(head_stype))
    np.testing.assert_array_equal(executor.grad_dict["x"].asnumpy(), 2 * X * X)


@sparse_stypes
def test_the_plan_shows_a_fallback(stype):
    x = mx.sym.var("x", stype=stype)
    plans = [str(y.simple_bind(mx.cpu(), "null", x=X.shape).plan()) for y in (x.exp(), x.abs())]
    assert ["densify" in plan for plan in plans] == [True, False]


@sparse_stypes
def test_reshape_keeps_storage_types(stype):
    executor = (mx.sym.var("x", stype=stype) * 2).simple_bind(mx.cpu(), x=X.shape)
    (y,) = executor.reshape(x=(3, 3)).forward(x=mx.nd.array(X[:3]))
    assert y.stype == stype
    np.testing.assert_array_equal(y.asnumpy(), 2 * X[:3])


def test_a_symbol_given_as_out_stays_as_it_is():
    x = mx.sym.var("x", stype="csr")
    (y,) = mx.sym.sparse.elemwise_add(x, x, out=x).eval(x=mx.nd.array(X).tostype("csr"))
    np.testing.assert_array_equal(y.asnumpy(), 2 * X)
    assert x.list_outputs() == ["x"]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("stype", ["default", "row_sparse"])
@pytest.mark.parametrize(("rows", "hidden"), [(1, 1), (4, 4), (300, 70)])
def test_a_bias_may_be_a_column(dtype, stype, rows, hidden):
    random = np.random.default_rng(0)
    x, w, b = (random.integers(-3, 4, s) for s in [(rows, 40), (hidden, 40), (hidden, 1)])
    net = mx.sym.FullyConnected(*map(mx.sym.var, "xwb"), num_hidden=hidden).relu()
    arrays = [mx.nd.array(x, dtype=dtype)]
    arrays += [mx.nd.array(value, dtype=dtype).tostype(stype) for value in (w, b)]
    y = np.maximum(x @ w.T + b.T, 0)
    mx.test_utils.check_symbolic_forward(net, arrays, [y], 0, 0)
    grads = [y @ w, y.T @ x, y.sum(0)[:, None]]
    mx.test_utils.check_symbolic_backward(net, arrays, [y], grads, 0, 0, grad_stypes={"b": stype})
