import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import addback as mx

from .networks import assert_agree, convolution, head_gradients, randomize, snapshot

S, nd = mx.sym, mx.nd
A, B = np.array([1, 2, 3, 4], "float32"), np.array([5, 6, 7, 8], "float32")


def block(**options):
    symbol = S.relu(
        S.BatchNorm(convolution(S.var("data"), 16, name="conv"), fix_gamma=False, name="bn")
    )
    symbol = S.FullyConnected(symbol, num_hidden=4, name="fc")
    return randomize(symbol.simple_bind(mx.cpu(), data=(2, 16, 4, 4), **options))


def assert_current(executor):
    """Its inference is that of a new NumPy executor with the same values."""
    with mx.kernels.prefer("numpy"):
        reference = block(grad_req="null")
    reference.copy_params_from(executor.arg_dict, executor.aux_dict)
    found, expected = ({"output": each.forward()[0].asnumpy()} for each in (executor, reference))
    assert_agree(found, expected)
    return found["output"]


def product(a, b, grads, grad_req="write"):
    return (S.var("a") * S.var("b")).bind(mx.cpu(), [a, b], grads, grad_req)


def by_executor(array):
    writer = (S.var("x") * 2).bind(mx.cpu(), [nd.zeros(array.shape)], [array])
    writer.forward(is_train=True)
    writer.backward(array)


DOUBLINGS = {
    "assignment": lambda x: x.__setitem__(slice(None), 2 * x.asnumpy()),
    "in place": lambda x: x.__imul__(2),
    "row view": lambda x: x[1:].__imul__(2),
    "reshaped view": lambda x: x.reshape((-1,)).__imul__(2),
    "index array": lambda x: x.__setitem__([1, 2, 3], 2 * x.asnumpy()[1:4]),
    "out": lambda x: nd.elemwise_add(x, x, out=x),
    "copyto": lambda x: (2 * x).copyto(x),
    "dlpack": lambda x: nd.from_dlpack(x.to_dlpack_for_write()).__imul__(2),
    "gradient array": by_executor,
}


@pytest.mark.parametrize("route", DOUBLINGS)
def test_packed_weights_follow_a_change(route):
    executor = block(grad_req="null")
    before = assert_current(executor)
    arrays = {**executor.arg_dict, **executor.aux_dict}
    for name in ("conv_weight", "conv_bias", "bn_gamma", "bn_moving_var", "fc_weight"):
        DOUBLINGS[route](arrays[name])
        after = assert_current(executor)
        assert not np.allclose(after, before, atol=1e-2), name
        before = after


def test_packed_weights_follow_memory_that_stays_out_on_dlpack():
    executor = block(grad_req="null")
    alias = nd.from_dlpack(executor.arg_dict["conv_weight"].to_dlpack_for_write())
    for _ in range(2):
        assert_current(executor)
        alias *= -2
    del alias
    assert_current(executor)


def test_inference_follows_the_statistics_that_training_moved():
    executor = block()
    before = assert_current(executor)
    executor.forward(is_train=True)
    assert not np.allclose(assert_current(executor), before, atol=1e-3)


def test_executors_that_share_weights_both_follow_a_change():
    first = block(grad_req="null")
    second = first.reshape()
    for executor in (first, second, first):
        assert_current(executor)
        executor.arg_dict["conv_weight"] *= -2
    assert_current(second)


def test_backward_twice_repeats_or_adds_and_moves_no_statistic():
    for grad_req, factor in [("write", 1), ("add", 2)]:
        executor = block(grad_req=grad_req)
        executor.forward(is_train=True)
        executor.backward(head_gradients(executor))
        once = snapshot(executor)
        executor.backward(head_gradients(executor))
        expected = {name: x * factor if "gradient" in name else x for name, x in once.items()}
        assert_agree(snapshot(executor), expected)


def test_backward_after_inference_uses_the_moving_statistics():
    symbol = S.BatchNorm(S.var("data"), eps=1, name="bn")
    executor = randomize(symbol.simple_bind(mx.cpu(), data=(3, 4)))
    executor.aux_dict["bn_moving_var"] = B
    executor.forward(is_train=True)
    executor.aux_dict["bn_moving_var"] = A
    executor.forward(is_train=False)
    executor.backward(nd.ones((3, 4)))
    assert_allclose(executor.grad_dict["data"].asnumpy(), [(A + 1) ** -0.5] * 3, rtol=1e-6)
    assert_array_equal(executor.aux_dict["bn_moving_var"].asnumpy(), A)


@pytest.mark.parametrize("is_train", [False, True])
def test_backward_uses_the_mask_that_forward_drew(is_train):
    mx.random.seed(0)
    symbol = S.Dropout(S.var("data"), p=0.5, mode="always")
    executor = symbol.simple_bind(mx.cpu(), data=(100,))
    output = executor.forward(is_train=is_train, data=nd.ones(100))[0].asnumpy()
    executor.backward(nd.ones(100))
    assert set(output) == {0, 2}
    assert_array_equal(executor.grad_dict["data"].asnumpy(), output)


@pytest.mark.parametrize("grad_req", ["write", "add"])
@pytest.mark.parametrize("starts", [(0, 4), (4, 0), (2, 6), (6, 1)])
def test_gradient_arrays_may_overlap_the_arguments(starts, grad_req):
    expected = np.concatenate([A, B, [9, 10]])
    memory = nd.array(expected)
    executor = product(memory[:4], memory[4:8], [memory[s : s + 4] for s in starts], grad_req)
    executor.forward(is_train=True)
    executor.backward(nd.full(4, 2))
    for start, grad in zip(starts, (2 * B, 2 * A)):
        part = expected[start : start + 4]
        part[:] = grad + part if grad_req == "add" else grad
    assert_array_equal(memory.asnumpy(), expected)


def test_two_arguments_may_add_to_one_gradient_array():
    total = nd.ones(4)
    executor = product(nd.array(A), nd.array(B), [total, total], "add")
    executor.forward(is_train=True)
    executor.backward(nd.ones(4))
    assert_array_equal(total.asnumpy(), 1 + A + B)


def test_a_head_gradient_may_be_a_gradient_array():
    grads = [nd.full(4, 2), nd.zeros(4)]
    executor = product(nd.array(A), nd.array(B), grads)
    executor.forward(is_train=True)
    executor.backward(grads[0])
    assert_array_equal([grad.asnumpy() for grad in grads], [2 * B, 2 * A])


def test_reshape_shares_parameters_and_computes_the_same_rows():
    executor = block()
    whole = executor.forward()[0].asnumpy()
    smaller = executor.reshape(data=(1, 16, 4, 4))
    assert smaller.arg_dict["conv_weight"] is executor.arg_dict["conv_weight"]
    assert smaller.grad_dict["data"].shape == (1, 16, 4, 4)
    assert_allclose(smaller.forward()[0].asnumpy(), whole[:1], atol=1e-5)

    larger = executor.reshape(allow_up_sizing=True, data=(4, 16, 4, 4))
    data = np.tile(executor.arg_dict["data"].asnumpy(), (2, 1, 1, 1))
    assert_allclose(larger.forward(data=data)[0].asnumpy(), np.tile(whole, (2, 1)), atol=1e-5)


def test_reshape_changes_a_parameter_only_if_asked():
    executor = block()
    with pytest.raises(mx.MXNetError, match=r"'fc_weight'.*partial_shaping"):
        executor.reshape(data=(2, 16, 2, 2))
    smaller = executor.reshape(partial_shaping=True, data=(2, 16, 2, 2))
    assert smaller.arg_dict["fc_weight"].shape == (4, 64)


def test_backward_needs_a_forward():
    with pytest.raises(mx.MXNetError, match="needs a completed forward"):
        block().backward(nd.ones((2, 4)))


@pytest.mark.parametrize(
    ("misuse", "cause"),
    [
        (lambda e: e.forward(conv_bias=nd.ones(16), typo=nd.ones(1)), "'typo' is no argument"),
        (lambda e: e.forward(conv_bias=nd.ones(16), data=nd.ones(3)), r"'data' has shape \(3,\)"),
        (lambda e: e.forward(data=[1]), "'data' is a list"),
        (lambda e: e.backward(), "head gradient of output 0 .* is missing"),
        (lambda e: e.backward(nd.ones(4)), r"head gradient .* has shape \(4,\)"),
        (lambda e: e.backward([nd.ones((2, 4))] * 2), "2 head gradients for 1 outputs"),
        (lambda e: e.copy_params_from({"conv_bias": nd.ones(16)}, {"typo": A}), "'typo' is no aux"),
        (lambda e: e.reshape(typo=(1,)), "'typo' is not an argument"),
        (lambda e: e.reshape(data=(3, 16, 4, 4)), "allow_up_sizing"),
    ],
)
def test_misuse_is_named_and_changes_nothing(misuse, cause):
    executor = block()
    executor.forward(is_train=True)

    def contents():
        return snapshot(executor), [array.asnumpy() for array in executor.arg_arrays]

    before = contents()
    with pytest.raises(mx.MXNetError, match=cause):
        misuse(executor)
    np.testing.assert_equal(contents(), before)


def test_backward_that_reads_nothing_of_forward_needs_none():
    executor = mx.sym.tile(mx.sym.var("x"), reps=(2,)).simple_bind(mx.cpu(), x=(2,))
    executor.backward(nd.array([1, 2, 10, 20]))
    assert executor.grad_dict["x"].asnumpy().tolist() == [11, 22]
    for reads in (mx.sym.exp, mx.sym.square, mx.sym.Dropout):
        with pytest.raises(mx.MXNetError, match="needs a completed forward"):
            reads(mx.sym.var("x")).simple_bind(mx.cpu(), x=(2,)).backward(nd.ones(2))


def test_debug_str_totals_the_memory():
    executor = mx.sym.exp(mx.sym.var("x")).simple_bind(mx.cpu(), "null", x=(3, 2**18))
    assert executor.debug_str().endswith("\nTotal 3 MB allocated\n")
