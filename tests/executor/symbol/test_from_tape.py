import numpy as np
import pytest

import addback as mx


def test_a_recorded_computation_becomes_a_graph_that_computes_it():
    x, offset = mx.nd.array([[1, -2, 3], [4, 5, -6]]), mx.nd.array([1, 2])
    x.attach_grad()
    with mx.autograd.record():
        y = mx.nd.split(x * x + 2.5 * x, 3)[1].reshape(-1) - offset
    net = mx.sym.load_json(mx.autograd.get_symbol(y).tojson())
    assert net.list_arguments() == ["var0", "var1"]
    np.testing.assert_allclose(net.eval(var0=x, var1=offset)[0].asnumpy(), [-2, 35.5])


def test_a_call_that_no_graph_can_hold_is_named():
    x = mx.nd.ones(2)
    x.attach_grad()
    with mx.autograd.record():
        (slope,) = mx.autograd.grad(x.sin(), [x], create_graph=True)
    with pytest.raises(mx.MXNetError, match=r"sin\.backward"):
        mx.autograd.get_symbol(slope)


def test_a_symbol_refuses_what_needs_values():
    x = mx.sym.var("x")
    assert x.as_nd_ndarray() is x
    for use in bool, mx.sym.Symbol.asnumpy, mx.sym.Symbol.detach:
        with pytest.raises(mx.base.NotImplementedForSymbol, match="not a Symbol"):
            use(x)
