"""Where autograd could only give a wrong gradient, it raises."""

import numpy as np
import pytest

import addback as mx
from addback.ndarray.conversion import dlpack_memory

nd, S = mx.nd, mx.sym


def overwrite_and_hold(x):
    borrowed = nd.from_dlpack(x.to_dlpack_for_write())
    borrowed[:] = 7
    return borrowed


OVERWRITES = {
    "an optimizer": lambda x: nd.sgd_update(x, nd.ones(2), lr=1, out=x),
    "a view": lambda x: x.reshape((2, 1))[1].__iadd__(1),
    "an executor's input": lambda x: S.relu(S.var("x")).bind(None, [x]).forward(x=nd.zeros(2)),
    "a DLPack export that is still held": overwrite_and_hold,
}


@pytest.mark.parametrize("writer", OVERWRITES)
def test_backward_refuses_an_input_whoever_overwrote_it(writer):
    x = nd.ones(2)
    x.attach_grad()
    with mx.autograd.record():
        y = x * x
    _held = OVERWRITES[writer](x)
    with pytest.raises(mx.MXNetError, match="overwritten"):
        y.backward()


def square_of_shared_memory(route):
    """A recorded x * x, and NumPy's view of x."""
    memory = np.full(2, 3, "float32")
    x = nd.from_numpy(memory) if route == "borrowed" else nd.array(memory)
    x.attach_grad()
    if route == "lent before":
        memory = dlpack_memory(x)
    with mx.autograd.record():
        y = x * x
    return x, y, dlpack_memory(x) if route == "lent after" else memory


@pytest.mark.parametrize("is_returned", [False, True])
@pytest.mark.parametrize("route", ["borrowed", "lent before", "lent after"])
def test_backward_refuses_an_input_that_numpy_overwrote_but_not_one_that_it_read(
    route, is_returned
):
    x, y, memory = square_of_shared_memory(route)
    memory = None if is_returned else memory
    y.backward()
    assert x.grad.asnumpy().tolist() == [6, 6]

    x, y, memory = square_of_shared_memory(route)
    memory[1] = 4
    memory = None if is_returned else memory
    with pytest.raises(mx.MXNetError, match="overwritten"):
        y.backward()


def test_backward_refuses_a_result_that_numpy_overwrote_before_its_use():
    x = nd.ones(2)
    x.attach_grad()
    with mx.autograd.record():
        y = x + 1
        memory = dlpack_memory(y)
        memory[0] = 0
        z = y + 1
    with pytest.raises(mx.MXNetError, match="before it was used"):
        z.backward()


KEEPING = {
    "saved": (lambda f, x: f.save_for_backward(x), lambda f: f.saved_tensors[0]),
    "saved in a list": (lambda f, x: f.save_for_backward([x]), lambda f: f.saved_tensors[0][0]),
    "an attribute": (lambda f, x: setattr(f, "x", x), lambda f: f.x),
}


@pytest.mark.parametrize(("keep", "kept"), KEEPING.values(), ids=KEEPING)
def test_backward_refuses_what_a_function_kept_if_it_was_overwritten(keep, kept):
    class Square(mx.autograd.Function):
        def forward(self, x):
            keep(self, x)
            return x * x

        def backward(self, grad):
            return 2 * grad * kept(self)

    x = nd.ones(2)
    x.attach_grad()
    with mx.autograd.record():
        y = Square()(x)
    x[:] = 5
    with pytest.raises(mx.MXNetError, match=r"Square\.backward was overwritten"):
        y.backward()


READ_BY_BACKWARD = {
    "an operator": lambda grad, scale: grad * scale,
    "asnumpy": lambda grad, scale: nd.array(grad.asnumpy() * scale.asnumpy()),
    "a view": lambda grad, scale: grad * scale.reshape((2, 1))[0],
    "the result itself": lambda grad, scale: scale,
}


@pytest.mark.parametrize("read", READ_BY_BACKWARD.values(), ids=READ_BY_BACKWARD)
def test_backward_refuses_any_overwritten_array_that_a_function_reads(read):
    scale, calls = nd.full(2, 3), nd.zeros(1)

    class Scale(mx.autograd.Function):
        def forward(self, x):
            calls.__iadd__(1)
            return x * scale

        def backward(self, grad):
            calls.__iadd__(1)  # a tally, which does no harm
            return read(grad, scale)

    x = tracked()
    with mx.autograd.record():
        first, second = Scale()(x), Scale()(x)
    first.backward()
    assert (x.grad.asnumpy().tolist(), calls.asscalar()) == ([3, 3], 3)
    scale[:] = 5
    with pytest.raises(mx.MXNetError, match=r"Scale\.backward.*overwritten"):
        second.backward()


def tracked():
    x = nd.ones(2)
    x.attach_grad()
    return x


VIEW_WRITES = {
    "assignment": lambda row, x: row.__setitem__(np.s_[:], x * 10),
    "out": lambda row, x: nd.multiply(x, 10, out=row),
    "addition": lambda row, x: row.__iadd__(x * 10),
}
READS = {
    "the base": lambda base: base,
    "another view": lambda base: base.reshape((6,))[3:5],
    "the base after a write": lambda base: (base.__setitem__(0, nd.ones(2)), base)[1],
}


@pytest.mark.parametrize("read", READS.values(), ids=READS)
@pytest.mark.parametrize("write", VIEW_WRITES.values(), ids=VIEW_WRITES)
def test_a_recorded_write_is_not_lost_between_views(write, read):
    x, base = tracked(), nd.zeros((3, 2))
    with mx.autograd.record():
        write(base[1], x)
        loss = read(base).sum() + x.sum()
    with pytest.raises(mx.MXNetError, match="one view"):
        loss.backward()


HARMLESS_READS = {
    "other elements": lambda base: base[2],
    "other elements, by an operator": lambda base: nd.slice_axis(base, 0, 0, 1),
    "detached": lambda base: base.detach()[1],
    "without a gradient": nd.BlockGrad,
    "a view of it detached": lambda base: base.detach().reshape((6,))[2:],
}


@pytest.mark.parametrize("read", HARMLESS_READS.values(), ids=HARMLESS_READS)
def test_a_recorded_write_through_a_view_keeps_its_gradient(read):
    x, base = tracked(), nd.zeros((3, 2))
    with mx.autograd.record():
        row = base[1]
        row[:] = x * 10
        loss = row.sum() + read(base).sum()
    loss.backward()
    assert x.grad.asnumpy().tolist() == [10, 10]
    with mx.autograd.record():
        loss = (base[1] * x * 2).sum()  # a constant by now
    loss.backward()
    assert x.grad.asnumpy().tolist() == [20, 20]


@pytest.mark.parametrize("constant", [lambda x: x > 0, nd.BlockGrad])
def test_a_written_value_without_a_gradient_may_be_read_through_any_view(constant):
    x, base = tracked(), nd.zeros((3, 2))
    with mx.autograd.record():
        base[1][:] = constant(x)
        loss = (base * x).sum()
    loss.backward()
    assert x.grad.asnumpy().tolist() == [1, 1]


def test_a_statistic_of_written_views_may_be_changed_in_place():
    x, log = tracked(), nd.zeros((3, 2))
    with mx.autograd.record():
        log[0][:] = x * 3
        mean = log.sum()
        mean /= 6
    assert mean.asscalar() == 1


@pytest.mark.parametrize("cut", ["backward", "detach"])
def test_a_state_from_an_earlier_step_is_a_constant_once_it_is_cut_off(cut):
    x, states = tracked(), nd.full((2, 2), 3)
    for step in range(2):
        with mx.autograd.record():
            state = (states.detach() if cut == "detach" else states)[0].copy() * x
            states[0][:] = state
        if step or cut == "backward":
            state.backward()
    assert x.grad.asnumpy().tolist() == [3, 3]


def in_another_block(x, base):
    with mx.autograd.record():
        base[1][:] = x * 10
    with mx.autograd.record():
        return base.sum() + x.sum()


def under_set_recording(x, base):
    mx.autograd.set_recording(True)
    try:
        base[1][:] = x * 10
        return base.sum() + x.sum()
    finally:
        mx.autograd.set_recording(False)


def into_the_head(x, base):
    with mx.autograd.record():
        base[1][:] = x * 10
    return [base, x]


def through_an_older_view_of_a_recorded_array(x, base):
    row = base[1]
    with mx.autograd.record():
        base += x.sum()
        row[:] = x * 10
        return base.sum()


@pytest.mark.parametrize(
    "program",
    [
        in_another_block,
        under_set_recording,
        into_the_head,
        through_an_older_view_of_a_recorded_array,
    ],
)
def test_a_write_through_a_view_is_not_lost_however_it_was_recorded(program):
    with pytest.raises(mx.MXNetError, match=r"one view|overwritten"):
        mx.autograd.backward(program(tracked(), nd.zeros((3, 2))))


def test_a_buffer_that_is_cleared_forgets_what_was_written_through_its_views():
    x, base = tracked(), nd.zeros((3, 2))
    with mx.autograd.record():
        base[1][:] = x * 10
    base[:] = 1
    with mx.autograd.record():
        loss = (base * x).sum()
    loss.backward()
    assert x.grad.asnumpy().tolist() == [3, 3]


def test_adding_to_an_item_keeps_the_gradient():
    x, base = tracked(), nd.zeros((3, 2))
    with mx.autograd.record():
        base[1] += x * 10
        loss = base.sum()
    loss.backward()
    assert x.grad.asnumpy().tolist() == [10, 10]


def test_a_freed_head_is_refused_beside_others():
    x = tracked()
    with mx.autograd.record():
        first, second = x * 2, x * 3
    first.backward()
    with pytest.raises(mx.MXNetError, match="freed"):
        mx.autograd.backward([second, first])


def product_gradients(way, grads, reqs):
    a, b = nd.array([2, 3]), nd.array([5, 7])
    if way == "executor":
        executor = (S.var("a") * S.var("b")).bind(mx.cpu(), [a, b], grads, reqs)
        executor.forward(is_train=True)
        executor.backward(nd.ones(2))
    else:
        mx.autograd.mark_variables([a, b], grads, reqs)
        with mx.autograd.record():
            y = a * b
        y.backward()


@pytest.mark.parametrize("way", ["executor", "autograd"])
@pytest.mark.parametrize(("start", "total"), [(0, [7, 10, 0]), (1, [5, 9, 3])])
def test_gradient_arrays_share_memory_only_if_all_are_added_to(way, start, total):
    flat = nd.zeros(3)
    grads = [flat[:2], flat[start : start + 2]]
    for reqs in (["write", "write"], ["add", "write"]):
        with pytest.raises(mx.MXNetError, match="share memory"):
            product_gradients(way, grads, reqs)
    product_gradients(way, grads, ["add", "add"])
    assert flat.asnumpy().tolist() == total
    product_gradients(way, grads, ["write", "null"])
    assert flat[:2].asnumpy().tolist() == [5, 7]
