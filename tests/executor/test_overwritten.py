"""Backward never mixes what forward saw with values that came later."""

import pytest

import addback as mx

S, nd = mx.sym, mx.nd


def after_forward(symbol, **shapes):
    executor = symbol.simple_bind(mx.cpu(), **shapes)
    for array in executor.arg_arrays:
        array[:] = 1
    executor.forward(is_train=True)
    return executor


def dense():
    return S.FullyConnected(S.var("data"), num_hidden=2, name="fc")


@pytest.mark.parametrize("name", ["data", "fc_weight"])
def test_an_overwritten_argument_is_refused_until_the_next_forward(name):
    executor = after_forward(dense(), data=(2, 2))
    executor.arg_dict[name][0] = 3
    with pytest.raises(mx.MXNetError, match=f"'{name}'.*overwritten"):
        executor.backward(nd.ones((2, 2)))
    executor.forward(is_train=True)
    executor.backward(nd.ones((2, 2)))
    other = "data" if name == "fc_weight" else "fc_weight"
    assert executor.grad_dict[other].asnumpy().tolist() == [[4, 4], [4, 4]]


def test_the_input_of_a_sibling_overwrites_too():
    executor = after_forward(dense(), data=(4, 2))
    executor.reshape(data=(2, 2)).forward(data=nd.zeros((2, 2)))
    with pytest.raises(mx.MXNetError, match="overwritten"):
        executor.backward(nd.ones((4, 2)))


def test_an_argument_that_backward_does_not_read_may_change():
    executor = after_forward(dense(), data=(2, 2))
    executor.arg_dict["fc_bias"][:] = 3
    executor.backward(nd.ones((2, 2)))
    assert executor.grad_dict["fc_bias"].asnumpy().tolist() == [2, 2]


def test_a_label_may_be_given_after_forward():
    loss = S.SoftmaxOutput(S.var("data"), S.var("label").reshape((-1,)))
    executor = after_forward(loss, data=(1, 2), label=(1, 1))
    executor.arg_dict["label"][:] = 0
    executor.backward()
    assert executor.grad_dict["data"].asnumpy().tolist() == [[-0.5, 0.5]]
