import numpy as np
import pytest

import addback as mx

S = mx.sym


def network():
    return S.BatchNorm(S.FullyConnected(S.var("x"), num_hidden=3, name="fc"), name="bn")


@pytest.mark.parametrize("grad_req", [["add", "null"], {"a": "add"}])
@pytest.mark.parametrize("as_dicts", [False, True])
def test_bind_takes_lists_and_dicts(grad_req, as_dicts):
    args, grads = [mx.nd.array([2]), mx.nd.array([3])], [mx.nd.ones(1), mx.nd.ones(1)]
    given = [dict(zip("ba", arrays[::-1])) if as_dicts else arrays for arrays in (args, grads)]
    executor = (S.var("a") * S.var("b")).bind(mx.cpu(), *given, grad_req)
    executor.forward(is_train=True)
    executor.backward(mx.nd.ones(1))
    assert [grad.asscalar() for grad in grads] == [4, 1]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"args": {}}, "args: no array is given for 'a'"),
        ({"args": []}, "args: has 0 items, expected 1"),
        ({"args": [np.ones(1)]}, "'a' is a ndarray"),
        ({"args_grad": {"typo": None}}, "args_grad: .*typo"),
        ({"grad_req": {"typo": "add"}}, "grad_req: .*typo"),
        ({"grad_req": "typo"}, "grad_req: .*typo"),
        ({"group2ctx": {"stage": "gpu(0)"}}, "group2ctx.*stage.*gpu"),
    ],
)
def test_bind_refuses_by_name(changes, cause):
    with pytest.raises(mx.MXNetError, match=cause):
        S.relu(S.var("a")).bind(mx.cpu(), **{"args": [mx.nd.ones(1)], **changes})


def test_simple_bind_allocates_zeros_and_only_the_gradients_asked_for():
    executor = network().simple_bind(mx.cpu(), {"fc_bias": "add"}, {"x": "float64"}, x=(2, 5))
    weight = executor.arg_dict["fc_weight"].asnumpy()
    assert (weight.shape, weight.dtype, weight.any()) == ((3, 5), np.float64, False)
    assert [name for name, grad in executor.grad_dict.items() if grad is not None] == ["fc_bias"]
    with pytest.raises(mx.MXNetError, match=r"'x'.*coo"):
        network().simple_bind(mx.cpu(), stype_dict={"x": "coo"}, x=(2, 5))


def test_simple_bind_shares_parameters_states_and_buffers():
    net, buffer = network(), {}
    options = {"shared_arg_names": ["fc_weight"], "shared_buffer": buffer}
    large = net.simple_bind(mx.cpu(), x=(4, 5), **options)
    small = net.simple_bind(mx.cpu(), x=(2, 5), shared_exec=large, **options)
    assert small.arg_dict["fc_weight"] is large.arg_dict["fc_weight"]
    assert small.grad_dict["fc_weight"] is large.grad_dict["fc_weight"]
    assert small.aux_dict["bn_moving_var"] is large.aux_dict["bn_moving_var"]
    small.arg_dict["x"][:] = 1
    assert buffer["x"].asnumpy().sum(axis=1).tolist() == [5, 5, 0, 0]
    with pytest.raises(mx.MXNetError, match=r"fc_weight.*shared_exec"):
        net.simple_bind(mx.cpu(), x=(2, 6), shared_exec=large, **options)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_an_index_out_of_range_is_an_index_error(dtype):
    taken = mx.sym.take(mx.sym.var("a"), mx.sym.var("i"), mode="raise")
    with pytest.raises(IndexError, match="index 2 is out of range"):
        taken.eval(a=mx.nd.ones((2, 3), dtype=dtype), i=mx.nd.array([2]))


def test_a_spare_name_is_a_warning_unless_it_resembles_one_that_is_left_out():
    with pytest.warns(UserWarning, match="'parameters'"):
        executor = network().simple_bind(mx.cpu(), {"x": "add", "parameters": "null"}, x=(2, 5))
    assert [name for name, grad in executor.grad_dict.items() if grad is not None] == ["x"]
    with pytest.raises(mx.MXNetError, match="no argument is named 'fc_wieght'"):
        network().simple_bind(mx.cpu(), {"x": "add", "fc_wieght": "add"}, x=(2, 5))
