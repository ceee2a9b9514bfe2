from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import addback as mx
from addback import autograd, nd

X = np.array([1, 2, 3], "float32")


def leaf(values=X, req="write"):
    array = nd.array(values)
    array.attach_grad(req)
    return array


def modes():
    return autograd.is_recording(), autograd.is_training()


def test_modes_nest_and_are_restored_after_an_error():
    with pytest.raises(KeyError), autograd.record():
        assert modes() == (True, True)
        with autograd.pause():
            assert modes() == (False, False)
            with autograd.train_mode():
                assert modes() == (False, True)
        with autograd.predict_mode():
            assert modes() == (True, False)
        raise KeyError
    assert modes() == (False, False)


def test_setters_return_the_previous_mode():
    for setter in (autograd.set_recording, autograd.set_training):
        assert (setter(True), setter(False)) == (False, True)


def test_modes_belong_to_the_thread():
    with autograd.record(), ThreadPoolExecutor(1) as pool:
        assert pool.submit(modes).result() == (False, False)


@pytest.mark.parametrize("training", [False, True])
def test_a_call_is_differentiated_in_the_mode_that_recorded_it(training):
    mx.random.seed(0)
    x = leaf(np.ones(100))
    with autograd.record(train_mode=training):
        y = nd.Dropout(x, p=0.5)
    y.backward()
    assert set(y.asnumpy()) == ({0, 2} if training else {1})
    assert_array_equal(x.grad.asnumpy(), y.asnumpy())


@pytest.mark.parametrize(("req", "expected"), [("write", 2 * X + 1), ("add", 4 * X + 12)])
def test_a_request_applies_to_the_sum_of_all_paths(req, expected):
    x = leaf(req=req)
    x.grad[:] = 10 if req == "add" else np.nan
    for _ in range(2):
        with autograd.record():
            y = x * x + x
        y.backward()
    assert_array_equal(x.grad.asnumpy(), expected)


def test_marked_variables_use_the_callers_buffers():
    a, b, grads = nd.array(X), nd.array(2 * X), [nd.ones(3), nd.ones(3)]
    autograd.mark_variables([a, b], grads, ["add", "null"])
    with autograd.record():
        y = a * b
    y.backward()
    assert_array_equal([grad.asnumpy() for grad in grads], [1 + 2 * X, np.ones(3)])


def test_a_recorded_call_may_add_to_its_destination():
    x, total = leaf(), nd.ones(3)
    with autograd.record():
        nd.exp(x, out=total, req="add")
    total.backward()
    assert_allclose(total.asnumpy(), 1 + np.exp(X), rtol=1e-6)
    assert_allclose(x.grad.asnumpy(), np.exp(X), rtol=1e-6)


def test_heads_are_weighted_even_by_a_gradient_buffer():
    x = leaf()
    x.grad[:] = 10
    with autograd.record():
        heads = [x * x, x * 3]
    autograd.backward(heads, [x.grad, None])
    assert_array_equal(x.grad.asnumpy(), 20 * X + 3)


def test_grad_returns_new_arrays_and_leaves_the_buffers_alone():
    x = leaf()
    with autograd.record():
        hidden = x * 2
        y = hidden * hidden
    found = autograd.grad(y, [x, hidden])
    assert_array_equal([grad.asnumpy() for grad in found], [8 * X, 4 * X])
    assert not x.grad.asnumpy().any()


@pytest.mark.parametrize(
    ("function", "second"),
    [(lambda x: x * x * x, 6 * X), (nd.exp, np.exp(X)), (nd.log, -1 / X**2)],
)
def test_create_graph_gives_second_derivatives(function, second):
    x = leaf()
    with autograd.record():
        (first,) = autograd.grad(function(x), [x], create_graph=True)
    first.backward()
    assert_allclose(x.grad.asnumpy(), second, rtol=1e-6)


def test_detach_shares_memory_and_stops_the_gradient():
    x = leaf()
    with autograd.record():
        y = (x * x).detach() * x
    y.backward()
    assert_array_equal(x.grad.asnumpy(), X * X)
    x.detach()[:] = 0
    assert not x.asnumpy().any()


def test_a_second_backward_needs_retain_graph():
    x = leaf(req="add")
    with autograd.record():
        y = x * x
    y.backward(retain_graph=True)
    y.backward()
    with pytest.raises(mx.MXNetError, match="retain_graph"):
        y.backward()
    assert_array_equal(x.grad.asnumpy(), 4 * X)


def test_misuse_is_named():
    x = leaf()
    with pytest.raises(mx.MXNetError, match="nothing to differentiate"):
        (x * x).backward()
    with autograd.record():
        y = x * x
    with pytest.raises(mx.MXNetError, match="head gradient"):
        y.backward(nd.ones(2))
    with pytest.raises(mx.MXNetError, match="variable 1"):
        autograd.grad(y, [x, leaf()])


WRITES = {
    "assignment": lambda x: x.__setitem__(slice(None), 7),
    "element": lambda x: x.__setitem__(1, 7),
    "view": lambda x: x.reshape((3, 1)).__setitem__(0, 7),
    "in place": lambda x: x.__iadd__(1),
    "out": lambda x: nd.negative(nd.ones(3), out=x),
    "copyto": lambda x: nd.ones(3).copyto(x),
}


@pytest.mark.parametrize("write", WRITES)
def test_a_tracked_array_cannot_be_written_while_recording(write):
    x = leaf()
    with autograd.record(), pytest.raises(mx.MXNetError, match="in place"):
        WRITES[write](x)
    assert_array_equal(x.asnumpy(), X)


@pytest.mark.parametrize("write", [*WRITES, "dlpack"])
@pytest.mark.parametrize("operand", ["input", "constant", "output"])
def test_backward_refuses_an_overwritten_operand(operand, write):
    x, constant = leaf(), nd.array(X)
    with autograd.record():
        y = nd.exp(x * x * constant / 10)
    target = {"input": x, "constant": constant, "output": y}[operand]
    if write == "dlpack":
        nd.from_dlpack(target.to_dlpack_for_write())[:] = 7
    else:
        WRITES[write](target)
    with pytest.raises(mx.MXNetError, match="overwritten"):
        y.backward()
    assert not x.grad.asnumpy().any()


def test_an_operand_that_backward_does_not_read_may_be_overwritten():
    x = leaf()
    with autograd.record():
        y = x * 3
    x[:] = 0
    y.backward()
    assert_array_equal(x.grad.asnumpy(), [3, 3, 3])


def test_only_the_gradients_that_backward_reaches_are_fresh():
    x, y = nd.array(X), nd.array(X)
    x.attach_grad()
    y.attach_grad()
    with autograd.record():
        (x * y.detach()).backward()
    assert (x._fresh_grad, y._fresh_grad) == (True, False)
    x._fresh_grad = False
    assert not x._fresh_grad
