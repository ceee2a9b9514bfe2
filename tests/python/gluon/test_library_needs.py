"""What GluonNLP and GluonTS take from beneath Gluon's surface."""

import ctypes

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import addback as mx
from addback.gluon import nn


class Dropped(mx.gluon.Parameter):
    """Stands in for another parameter, and loses half of its elements in each training call."""

    def __init__(self, other):
        super().__init__(other.name, shape=other.shape)
        for name in ("_data", "_grad", "_ctx_list", "_ctx_map"):
            setattr(self, name, getattr(other, name))

    def data(self, ctx=None):
        return mx.nd.Dropout(self._check_and_get(self._data, ctx), 0.5)


@pytest.mark.parametrize("is_hybrid", [False, True])
@pytest.mark.parametrize("is_initialized_first", [False, True])
def test_a_block_reads_a_subclass_through_its_data(is_hybrid, is_initialized_first):
    mx.random.seed(0)
    net, x = nn.Dense(8, in_units=8, use_bias=False), mx.nd.eye(8)
    if is_initialized_first:
        net.initialize(mx.init.One())
    net.weight = net.params._params[net.weight.name] = Dropped(net.weight)
    if not is_initialized_first:
        net.initialize(mx.init.One())
    net.hybridize(is_hybrid)
    with mx.autograd.record():
        first, second = net(x), net(x)
    first.backward()
    assert set(np.unique(first.asnumpy())) == {0, 2}
    assert (first != second).sum() > 0
    assert_array_equal(net.weight.grad().asnumpy(), first.asnumpy().T)
    assert_array_equal(net(x).asnumpy(), np.ones((8, 8)))


def test_a_parameter_refuses_foreign_gradients():
    parameter = mx.gluon.Parameter("weight", shape=2)
    parameter.initialize()
    with pytest.raises(mx.MXNetError, match="belong to its arrays"):
        parameter._grad = [mx.nd.zeros(2)]


def test_a_symbol_block_may_have_unused_inputs_but_not_only_those():
    used, unused = mx.sym.var("data0"), mx.sym.var("data1")
    block = mx.gluon.SymbolBlock(used * 2, [used, unused])
    with pytest.warns(UserWarning, match="data1"):
        assert block(mx.nd.ones(1), mx.nd.zeros(3)).asscalar() == 2
    with pytest.raises(mx.MXNetError, match="'data1' is not an argument"):
        mx.gluon.SymbolBlock(used * 2, unused)


def test_names_that_they_only_import():
    assert mx.base.NDArrayHandle is ctypes.c_void_p
    assert mx.metric.ndarray is mx.nd
