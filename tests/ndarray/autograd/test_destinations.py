"""Backward hands each kernel the array that its result ends up in, and writes nothing too early."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.counting import imperative_steps

import addback as mx
from addback.ndarray.invoke import invoke
from addback.ops.operator import Op

nd = mx.nd


def leaf(values, req="write", earlier=5, layout="default"):
    array = nd.array(values)
    mx.autograd.mark_variables([array], [nd.full(array.shape, earlier).to_layout(layout)], req)
    return array


def writes_of_shape(steps, shape):
    """The kind and requests of each step that writes an array of this shape."""
    own = [step for step in steps if any(x.spec.shape == shape for x in step.writes)]
    return [(step.kind, *(req.name for req in step.reqs)) for step in own]


@pytest.mark.parametrize(("req", "first"), [("add", "kAddTo"), ("write", "kWriteTo")])
def test_a_shared_weight_takes_one_kernel_for_each_use_and_no_temporary(req, first):
    a, b, w = (
        np.random.default_rng(shape).standard_normal(shape) for shape in [(4, 7), (2, 7), (3, 7)]
    )
    weight = leaf(w, req)
    with mx.autograd.record():
        heads = [nd.FullyConnected(nd.array(x), weight, num_hidden=3, no_bias=True) for x in (a, b)]
    with imperative_steps() as steps:
        mx.autograd.backward(heads)
    assert writes_of_shape(steps, w.shape) == [("kernel", first), ("kernel", "kAddTo")]
    expected = np.tile(a.sum(0) + b.sum(0), (3, 1)) + 5 * (req == "add")
    assert_allclose(weight.grad.asnumpy(), expected, atol=1e-5)


def test_a_gradient_that_two_branches_share_is_not_added_to():
    x, y = leaf([1, 2]), leaf([3, 4])
    head = nd.array([1, 10])
    with mx.autograd.record():
        a, b = x * 1, y * 1
        total = (a * 3 + (a + b) * 2) + b * 5 + a
    total.backward(head)
    assert [v.asnumpy().tolist() for v in (x.grad, y.grad, head)] == [[6, 60], [7, 70], [1, 10]]


def test_a_shared_gradient_is_not_added_to_by_the_branch_that_has_a_term_already():
    x, y = leaf([1]), leaf([1])
    with mx.autograd.record():
        a, b = x * 1, y * 1
        heads = [(a + b) * 2, b + 0, a + 0]
    mx.autograd.backward(heads, [nd.array([value]) for value in (1, 10, 100)])
    assert (x.grad.asscalar(), y.grad.asscalar()) == (102, 12)


def test_a_shared_gradient_is_not_added_to_by_the_branch_that_it_reaches_first():
    x, y = leaf([1]), leaf([1])
    with mx.autograd.record():
        a, b = x * 1, y * 1
        heads = [a * 100, b * 10, (a + b) * 2]
    mx.autograd.backward(heads)
    assert (x.grad.asscalar(), y.grad.asscalar()) == (102, 12)


@pytest.mark.parametrize("req", ["write", "add"])
def test_gradient_arrays_that_backward_reads_are_written_last(req):
    x, y = leaf([1, 2], req, earlier=3), leaf([1, 1], req, earlier=7)
    with mx.autograd.record():
        heads = [x * y.grad + x, y * x.grad + y, x + 0, y + 0]
    mx.autograd.backward(heads, [None, None, y.grad, x.grad])
    assert_array_equal(x.grad.asnumpy(), 7 + 1 + 7 + 3 * (req == "add"))
    assert_array_equal(y.grad.asnumpy(), 3 + 1 + 3 + 7 * (req == "add"))


def test_heads_that_are_leaves_may_swap_their_gradients():
    x, y = leaf([1], earlier=3), leaf([1], earlier=7)
    mx.autograd.backward([x, y], [y.grad, x.grad])
    assert (x.grad.asscalar(), y.grad.asscalar()) == (7, 3)


def test_a_float16_gradient_takes_the_sum_of_its_terms_at_once():
    x = nd.ones(1, dtype="float16")
    mx.autograd.mark_variables([x], [nd.full(1, 2048, dtype="float16")], "add")  # 2049 rounds down
    with mx.autograd.record():
        total = nd.add_n(*(x * 1 for _ in range(8)))
    total.backward()
    assert x.grad.asscalar() == 2056


class Failing(mx.autograd.Function):
    def forward(self, x):
        return x

    def backward(self, grad):
        raise ZeroDivisionError


def overwritten(x):
    factor = nd.ones(x.shape)
    product = x * factor
    with mx.autograd.pause():
        factor[:] = 2
    return product


class Refusing(Op):
    """As a user would define it."""

    name = "refusing"

    def reference(self, data):
        return data

    def backward(self, grad):
        raise ZeroDivisionError


def mislabelled(x):
    return nd.SVMOutput(x, nd.array([9]))


@pytest.mark.parametrize(
    ("first_layer", "error"),
    [
        (lambda x: Failing()(x), ZeroDivisionError),
        (lambda x: invoke(nd.NDArray, Refusing(), (x,))[0], ZeroDivisionError),
        (overwritten, mx.MXNetError),
        (mislabelled, mx.MXNetError),
    ],
)
def test_a_refusal_at_the_end_of_backward_leaves_every_gradient_as_it_was(first_layer, error):
    x, w = leaf([[1, 2]], "add"), leaf([[3, 4]], "add")
    with mx.autograd.record():
        y = first_layer(x) * w
    with pytest.raises(error):
        y.backward()
    assert_array_equal([x.grad.asnumpy(), w.grad.asnumpy()], 5)


SLICES = {
    "x[t]": lambda F, x, t: x[t] if F is nd else F.slice(x, begin=(t,), end=(t + 1,)),
    "x[:, t]": lambda F, x, t: x[:, t] if F is nd else F.slice_axis(x, axis=1, begin=t, end=t + 1),
    "slice": lambda F, x, t: F.slice(x, begin=(None, None, t), end=(None, None, t + 1)),
}


def large_steps(steps, size):
    """The steps that visit all of an array of this size. Adding into a region does not."""
    own = [step for step in steps if any(x.spec.size == size for x in step.writes)]
    return [step for step in own if not (step.op == "_unslice" and step.reqs == ("add",))]


@pytest.mark.parametrize("library", ["native", "numpy"])
@pytest.mark.parametrize("is_leaf", [True, False])
@pytest.mark.parametrize("kind", SLICES)
def test_only_the_first_slice_of_an_array_costs_all_of_it(kind, is_leaf, library):
    def costs(count):
        shape = (count, count, count, 2)
        x = leaf(np.ones(shape))
        with mx.kernels.prefer(library):
            with mx.autograd.record():
                source = x if is_leaf else x + 1
                loss = sum(SLICES[kind](nd, source, t).sum() * t for t in range(count))
            with imperative_steps() as steps:
                loss.backward()
            variable = mx.sym.var("x")
            source = variable if is_leaf else variable + 1
            parts = [SLICES[kind](mx.sym, source, t).sum() * t for t in range(count)]
            executor = mx.sym.add_n(*parts).simple_bind(mx.cpu(), x=shape)
        executor.forward(is_train=True)
        executor.backward(nd.ones(1))
        weights = np.moveaxis(
            np.broadcast_to(np.arange(count), (2, *shape[:3])).T, 0, list(SLICES).index(kind)
        )
        assert_array_equal(x.grad.asnumpy(), weights)
        assert_array_equal(executor.grad_arrays[0].asnumpy(), weights)
        return [len(large_steps(own, x.size)) for own in (steps, executor.plan().steps)]

    assert costs(3) == costs(6)


@pytest.mark.parametrize("layout", ["nhwc", "nChw8c"])
def test_a_slice_adds_into_a_gradient_of_any_layout_where_it_lies(layout):
    x = leaf(np.ones((2, 3, 4, 5)), "add", layout=layout)
    with mx.autograd.record():
        y = x[1, ::-2, None, 2]
    head = np.random.default_rng(0).integers(0, 9, y.shape)
    with imperative_steps() as steps:
        y.backward(nd.array(head))
    expected = np.full(x.shape, 5)
    expected[1, ::-2, None, 2] += head
    assert_array_equal(x.grad.asnumpy(), expected)
    assert large_steps(steps, x.size) == []
