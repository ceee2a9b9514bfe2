import copy

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import addback as mx
from addback.gluon import Constant, Parameter, ParameterDict, Trainer

TWO = [mx.cpu(0), mx.cpu(1)]


def backward(weight):
    with mx.autograd.record():
        outputs = [2 * x for x in weight.list_data()]
    mx.autograd.backward(outputs)


def test_a_gradient_is_made_at_its_first_use_and_follows_the_request():
    weight = Parameter("w", shape=1)
    weight.initialize()
    assert not weight.data()._origin.has_grad
    for weight.grad_req, wanted in [("write", 2), ("add", 4), ("write", 2)]:
        assert weight.grad().asscalar() == 0
        backward(weight)
        backward(weight)
        assert weight.grad().asscalar() == wanted
    weight.grad_req = "null"
    with pytest.raises(mx.MXNetError, match="has no gradient"):
        weight.grad()


def test_a_cast_keeps_the_contexts_and_the_accumulated_gradients():
    weight = Parameter("w", "add", shape=1)
    weight.initialize("ones", TWO)
    backward(weight)
    weight.cast("float64")
    backward(weight)
    for arrays, wanted in [(weight.list_data(), 1), (weight.list_grad(), 4)]:
        found = [(x.context, x.dtype, x.asscalar()) for x in arrays]
        assert found == [(context, np.float64, wanted) for context in TWO]


def test_a_value_is_copied_in_and_no_two_contexts_share_one():
    weight, value = Parameter("w", shape=2), mx.nd.ones(2)
    weight.set_data(value)
    value[:] = 5
    weight.reset_ctx(TWO)
    weight.data(TWO[1])[:] = 3
    assert [x.asnumpy()[0] for x in weight.list_data()] == [1, 3]


def test_contexts_are_saved_as_their_mean_and_equal_ones_exactly(tmp_path):
    params = ParameterDict()
    weight = params.get("w", shape=3)
    weight.initialize(ctx=[mx.cpu(i) for i in range(3)])
    weight.set_data([0.1, np.inf, 1])
    weight.data(mx.cpu(2))[2] = 4
    params.save(tmp_path / "saved")
    assert_array_equal(mx.nd.load(tmp_path / "saved")["w"].asnumpy(), np.float32([0.1, np.inf, 2]))


def test_a_row_sparse_parameter_is_trained_saved_and_copied(tmp_path):
    params, rows = ParameterDict(), mx.nd.array([2, 0, 2])
    table = params.get("table", shape=(4, 1), stype="row_sparse", grad_stype="row_sparse")
    table.initialize("ones")
    trainer = Trainer(params, "sgd", {"learning_rate": 1})
    with mx.autograd.record():
        found = mx.nd.Embedding(rows, table.row_sparse_data(rows), 4, 1, sparse_grad=True)
    found.backward()
    trainer.step(1)
    params.save(tmp_path / "saved")
    twin = copy.deepcopy(table)
    table.set_data(mx.nd.zeros((4, 1)))
    params.load(tmp_path / "saved")
    for each in (table, twin):
        assert_array_equal(each.row_sparse_data(mx.nd.arange(4)).asnumpy()[:, 0], [0, 1, -1, 1])


def test_a_constant_has_its_value_under_any_initializer_and_request():
    constant = Constant("c_bias", [1, 2])
    constant.initialize(default_init=mx.init.Xavier())
    constant.grad_req = "write"
    assert constant.grad_req == "null"
    assert_array_equal(copy.deepcopy(constant).data().asnumpy(), [1, 2])


@pytest.mark.parametrize(
    ("last", "options", "message"),
    [
        (mx.nd.ones(3), {}, "has shape"),
        (mx.nd.ones(2, dtype="float64"), {}, "cast_dtype"),
        (mx.nd.ones(2), {"ctx": mx.cpu(1)}, "call reset_ctx"),
    ],
)
def test_a_refused_load_leaves_waiting_parameters_waiting(last, options, message):
    params = ParameterDict()
    first, second = params.get("a", shape=(0,)), params.get("b", shape=(2,))
    second.initialize("zeros")
    with pytest.raises(mx.MXNetError, match=message):
        params.load_dict({"a": mx.nd.ones(5), "b": last}, **options)
    assert (first.shape, first._data) == ((0,), None) and not second.data().asnumpy().any()


def test_a_shallow_copy_shares_the_array():
    weight = Parameter("w", shape=1)
    weight.initialize()
    assert copy.copy(weight).data() is weight.data()


def test_a_block_refuses_another_parameter_in_the_place_of_one():
    first, second = mx.gluon.nn.Dense(1), mx.gluon.nn.Dense(1)
    with pytest.raises(mx.MXNetError, match="cannot be replaced"):
        second.weight = first.weight
    assert second.weight is second._reg_params["weight"] is not first.weight
