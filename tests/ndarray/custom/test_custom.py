import gc
import weakref
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import addback as mx

X = np.random.default_rng(0).uniform(-1, 1, (2, 3)).astype("float32")


class Scale(mx.operator.CustomOp):
    """factor * x**2, which keeps x on itself and ignores `req`."""

    def __init__(self, factor):
        self.factor = factor

    def forward(self, is_train, req, in_data, out_data, aux):
        assert not mx.autograd.is_recording()
        self.x, self.is_train = in_data[0], is_train
        out_data[0] += self.factor * self.x * self.x

    def backward(self, req, out_grad, in_data, out_data, in_grad, aux):
        in_grad[0][:] = 2 * self.factor * self.x * out_grad[0]


@pytest.fixture
def made():
    """Weak references to the operators that "square" has created."""
    references = []

    @mx.operator.register("square")
    class Prop(mx.operator.CustomOpProp):
        def __init__(self, factor="1"):
            super().__init__()
            self.factor = float(factor)

        def create_operator(self, ctx, shapes, dtypes):
            operator = Scale(self.factor)
            references.append(weakref.ref(operator))
            return operator

    return references


class Loss(mx.operator.CustomOp):
    def forward(self, is_train, req, in_data, out_data, aux):
        self.assign(out_data[0], req[0], in_data[0])
        aux[0][0] += 1

    def backward(self, req, out_grad, in_data, out_data, in_grad, aux):
        assert (req, out_grad) == (["write", "null"], [None])
        self.assign(in_grad[0], req[0], out_data[0] - in_data[1].astype("float32")[:, None])
        aux[0][1] += 1


@mx.operator.register("loss")
class LossProp(mx.operator.CustomOpProp):
    def __init__(self):
        super().__init__(need_top_grad=False)

    def list_arguments(self):
        return ["data", "label"]

    def list_auxiliary_states(self):
        return ["calls"]

    def infer_shape(self, in_shape):
        return [in_shape[0], in_shape[0][:1]], [in_shape[0]], [[2]]

    def infer_type(self, in_type):
        return [in_type[0], np.int32], [in_type[0]], [np.float32]

    def create_operator(self, ctx, shapes, dtypes):
        return Loss()


def square(F, x, **attributes):
    return F.Custom(x, op_type="square", **attributes)


def test_each_node_and_executor_keeps_one_instance(made):
    net = mx.sym.load_json(square(mx.sym, square(mx.sym, mx.sym.var("x")), factor=3).tojson())
    executors = [net.simple_bind(mx.cpu(), grad_req="add", x=X.shape) for _ in range(2)]
    for is_train in (True, False):
        for scale, executor in enumerate(executors, 1):
            output = executor.forward(is_train, x=scale * X)[0]
            assert_allclose(output.asnumpy(), 3 * (scale * X) ** 4, 1e-5)
        for executor in executors:
            executor.backward(mx.nd.ones(X.shape))
        assert [operator().is_train for operator in made] == [is_train] * 4
    for scale, executor in enumerate(executors, 1):
        assert_allclose(executor.grad_dict["x"].asnumpy(), 2 * 12 * (scale * X) ** 3, 1e-5)


def test_each_recorded_call_keeps_its_state_until_backward(made):
    x = mx.nd.array(X)
    x.attach_grad()
    with mx.autograd.record():
        y = square(mx.nd, square(mx.nd, x))
    square(mx.nd, x + 5)
    y.backward()
    assert_allclose(x.grad.asnumpy(), 4 * X**3, 1e-5)
    del y
    gc.collect()
    assert [operator() for operator in made] == [None] * 3


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize(("req", "expected"), [("write", 9), ("add", 12), ("null", 3)])
def test_requests_are_met_in_place(req, expected, dtype):
    x = mx.nd.full((2,), 3, dtype=dtype)
    square(mx.nd, x, out=x, req=req)
    assert_array_equal(x.asnumpy(), [expected] * 2)
    assert x.dtype == np.dtype(dtype)


def test_a_loss_with_a_label_and_a_state_in_a_graph():
    net = mx.sym.Custom(data=mx.sym.var("x"), op_type="loss", name="l")
    assert (net.list_arguments(), net.list_auxiliary_states()) == (["x", "l_label"], ["l_calls"])
    executor = net.simple_bind(mx.cpu(), grad_req={"x": "write"}, x=X.shape)
    assert executor.arg_dict["l_label"].dtype == np.int32
    for _ in range(2):
        executor.forward(True, x=X, l_label=np.array([1, 2]))
    executor.backward()
    assert_allclose(executor.grad_dict["x"].asnumpy(), X - [[1], [2]], 1e-6)
    assert_array_equal(executor.aux_dict["l_calls"].asnumpy(), [2, 1])


def test_a_loss_with_a_label_and_a_state_imperatively():
    x, label, calls = mx.nd.array(X), mx.nd.array([1, 2], dtype="int32"), mx.nd.zeros(2)
    x.attach_grad()
    with mx.autograd.record():
        y = mx.nd.Custom(x, calls=calls, label=label, op_type="loss")
    y.backward()
    assert_allclose(x.grad.asnumpy(), X - [[1], [2]], 1e-6)
    assert_array_equal(calls.asnumpy(), [1, 1])
    with pytest.raises(mx.MXNetError, match="label has shape"):
        mx.nd.Custom(x, label[:1], calls, op_type="loss")


def test_registering_again_takes_effect_and_attributes_arrive_as_text(made):
    x, seen = mx.nd.array(X), []
    square(mx.nd, x)

    @mx.operator.register("square")
    class Prop(mx.operator.CustomOpProp):
        def __init__(self, **attributes):
            seen.append(attributes)

        def list_outputs(self):
            return ["a", "b"]

    assert [y.asnumpy().any() for y in square(mx.nd, x)] == [False, False]
    mx.sym.load_json(square(mx.sym, mx.sym.var("x"), a=[1, 2], b=None, lr_mult=2).tojson())
    assert seen[1:] == [{"a": "[1, 2]", "b": "None"}] * 2


def test_errors_reach_the_caller_and_nothing_is_written(made, monkeypatch):
    x = mx.nd.array(X)
    monkeypatch.setattr(Scale, "forward", lambda self, **arrays: 1 / 0)
    with pytest.raises(ZeroDivisionError, match="division by zero") as caught:
        square(mx.nd, x, out=x)
    assert isinstance(caught.value, mx.MXNetError)
    with pytest.raises(ZeroDivisionError):
        square(mx.sym, mx.sym.var("x")).eval(x=x)
    assert_array_equal(x.asnumpy(), X)
    with pytest.raises(mx.MXNetError, match="'absent' is not registered"):
        mx.nd.Custom(x, op_type="absent")
    monkeypatch.setattr(mx.operator.CustomOpProp, "infer_shape", lambda self, shapes: (shapes, []))
    with pytest.raises(mx.MXNetError, match="infer_shape of 'square' returned"):
        square(mx.nd, x)


class Reverse(mx.autograd.Function):
    def forward(self, x, scale):
        self.save_for_backward(scale)
        return x

    def backward(self, grad):
        grad *= -self.saved_tensors[0]
        return grad, mx.nd.zeros(1)


def test_a_function_has_its_own_gradient():
    x, function = mx.nd.array(X), Reverse()
    x.attach_grad()
    with mx.autograd.record():
        y = x * x + function(x, mx.nd.array([3]))
        wrong = Reverse()(x, mx.nd.ones(3))
    y.backward()
    assert_allclose(x.grad.asnumpy(), 2 * X - 3, 1e-6)
    with pytest.raises(mx.MXNetError, match=r"Reverse\.backward returned"):
        wrong.backward()
    with pytest.raises(mx.MXNetError, match="called before"):
        function(x, x)


def test_replacing_an_item_of_the_list_writes_the_array():
    class Replacing(mx.operator.CustomOp):
        def forward(self, is_train, req, in_data, out_data, aux):
            out_data[0] = in_data[0] * 3

        def backward(self, req, out_grad, in_data, out_data, in_grad, aux):
            in_grad[0] = out_grad[0] * 3

    @mx.operator.register("replacing")
    class ReplacingProp(mx.operator.CustomOpProp):
        def create_operator(self, ctx, shapes, dtypes):
            return Replacing()

    x = mx.nd.array([1, 2])
    x.attach_grad()
    with mx.autograd.record():
        y = mx.nd.Custom(x, op_type="replacing")
    y.backward()
    assert (y.asnumpy().tolist(), x.grad.asnumpy().tolist()) == ([3, 6], [3, 3])


class Gate(mx.operator.CustomOp):
    """x times its state."""

    def forward(self, is_train, req, in_data, out_data, aux):
        self.assign(out_data[0], req[0], in_data[0] * aux[0])

    def backward(self, req, out_grad, in_data, out_data, in_grad, aux):
        self.assign(in_grad[0], req[0], out_grad[0] * aux[0])


@mx.operator.register("gate")
class GateProp(mx.operator.CustomOpProp):
    def list_auxiliary_states(self):
        return ["factor"]

    def infer_shape(self, shapes):
        return shapes, shapes, shapes

    def create_operator(self, ctx, shapes, dtypes):
        return Gate()


@pytest.mark.parametrize("way", ["autograd", "executor"])
def test_backward_refuses_an_overwritten_state_that_its_gradient_depends_on(way):
    x, factor = mx.nd.ones(2), mx.nd.full(2, 3)
    x.attach_grad()
    if way == "autograd":
        with mx.autograd.record():
            y = mx.nd.Custom(x, factor, op_type="gate")
        backward = partial(y.backward, retain_graph=True)
    else:
        symbol = mx.sym.Custom(mx.sym.var("x"), op_type="gate")
        executor = symbol.bind(mx.cpu(), [x], [x.grad], aux_states=[factor])
        executor.forward(is_train=True)
        backward = partial(executor.backward, mx.nd.ones(2))
    backward()
    assert_array_equal(x.grad.asnumpy(), 3)
    factor[:] = 5
    with pytest.raises(mx.MXNetError, match="overwritten"):
        backward()
