import itertools

import numpy as np
import pytest

import addback as mx
from addback.executor.compiler.rewrites import epilogues
from addback.ndarray.custom.definition import PROPERTIES
from addback.ops.lowering import commit, transfer
from addback.ops.lowering.cache import CALLS
from addback.testing import check_write_requests

IMAGE = {"data": (2, 3, 4, 4)}


@pytest.fixture(autouse=True)
def no_faulty_call_stays_cached():
    CALLS.clear()
    yield
    CALLS.clear()


@pytest.fixture
def custom(monkeypatch):
    """Registers "scale", which multiplies by what `factor(is_train)` gives, in float32 alone."""

    def register(factor):
        class Scale(mx.operator.CustomOp):
            def forward(self, is_train, req, in_data, out_data, aux):
                assert in_data[0].dtype == np.float32
                self.factor = factor(is_train)
                self.assign(out_data[0], req[0], in_data[0] * self.factor)

            def backward(self, req, out_grad, in_data, out_data, in_grad, aux):
                self.assign(in_grad[0], req[0], out_grad[0] * self.factor)

        class Prop(mx.operator.CustomOpProp):
            def create_operator(self, *_):
                return Scale()

        monkeypatch.setitem(PROPERTIES, "scale", Prop)

    return register


def block():
    x = mx.sym.Convolution(mx.sym.var("data"), kernel=(3, 3), num_filter=4, name="conv")
    return mx.sym.relu(mx.sym.BatchNorm(x, fix_gamma=False, name="norm"))


def failing_rows(*arguments):
    with pytest.raises(AssertionError, match="combinations fail") as caught:
        check_write_requests(*arguments)
    header, *rows = str(caught.value).splitlines()[1:]
    names = header.split()
    starts = [f" {header} ".index(f" {name} ") for name in names]
    spans = list(itertools.pairwise([*starts, None]))
    return [{name: row[a:b].strip() for name, (a, b) in zip(names, spans)} for row in rows]


def test_a_sound_graph_passes():
    assert check_write_requests(block(), IMAGE) > 3 * 6 * 4


def test_an_operator_by_name_passes():
    assert check_write_requests("Concat", {"arg0": (2, 3), "arg1": (2, 1)}, attrs={"dim": 1})


def test_operators_that_expand_into_others_pass():
    codes = mx.sym.contrib.quantize_v2(mx.sym.var("data"))
    net = mx.sym.tanh(mx.sym.contrib.dequantize(*codes))
    assert mx.testing.check_write_requests(net, {"data": (2, 3)})


def test_a_custom_operator_passes_alone_and_in_a_graph(custom):
    custom(lambda is_train: 2 if is_train else 3)
    assert check_write_requests("scale", {"data": (2, 3)})
    x = mx.sym.var("data")
    y = mx.sym.Custom(mx.sym.Dropout(x), op_type="scale") + x
    assert check_write_requests(mx.sym.Group([y, x, y.astype("float16")]), {"data": (2, 3)})


def test_a_custom_operator_that_keeps_state_between_calls_fails(custom):
    calls = itertools.count(1)
    custom(lambda is_train: 2 if is_train else next(calls))
    rows = failing_rows("scale", {"data": (2, 3)})
    assert {row["mode"] for row in rows} == {"inference"}
    assert {row["of"] for row in rows} == {"Custom 'scale'", "graph"}


def whole(target, values):
    target[:] = values


def first_row(target, values):
    target[:1] = values[:1]


def added(target, values):
    target += values


def skipped(target, values):
    pass


@pytest.fixture
def identity(monkeypatch):
    """Registers "same", which stores its output and its gradient by these two functions."""

    def register(store_output, store_gradient):
        class Same(mx.operator.CustomOp):
            def forward(self, is_train, req, in_data, out_data, aux):
                store_output(out_data[0], in_data[0])

            def backward(self, req, out_grad, in_data, out_data, in_grad, aux):
                if req[0] != "null":
                    store_gradient(in_grad[0], out_grad[0])

        class Prop(mx.operator.CustomOpProp):
            def create_operator(self, *_):
                return Same()

        monkeypatch.setitem(PROPERTIES, "same", Prop)

    return register


@pytest.mark.parametrize("dtype", ["float32", "int32", "bool"])
@pytest.mark.parametrize("store", [first_row, added, skipped])
def test_a_custom_output_that_is_not_overwritten_fails(identity, store, dtype):
    inputs = {"data": np.eye(2, dtype=dtype)}
    identity(whole, whole)
    assert check_write_requests("same", inputs)
    identity(store, whole)
    with pytest.raises(AssertionError, match="must overwrite every element"):
        check_write_requests("same", inputs)


@pytest.mark.parametrize("store", [first_row, added, skipped])
def test_a_custom_gradient_that_is_not_overwritten_fails(identity, store):
    identity(whole, store)
    rows = failing_rows("same", {"data": (2, 3)})
    assert {row["run"] for row in rows} == {"executor", "autograd"}
    assert all(row["fault"].startswith("gradient of data") for row in rows)


def test_custom_destinations_are_zeros_again_after_a_check(identity):
    identity(first_row, whole)
    assert failing_rows("same", {"data": (2, 3)})
    assert mx.nd.Custom(mx.nd.ones(2), op_type="same").asnumpy().tolist() == [1, 0]


def test_every_failing_combination_is_listed(monkeypatch):
    def never_adds(builder, source, target, kind, **_):
        transfer.transfer(builder, source, target, kind, False)

    monkeypatch.setattr(commit, "_direct_request", lambda *_: None)
    monkeypatch.setattr(commit, "transfer", never_adds)
    rows = failing_rows("relu", IMAGE)
    assert {row["requests"] for row in rows} == {"add"}
    found = {(row["run"], row["library"], row["layouts"]) for row in rows}
    layouts = ("default", "channels last", "blocks of 8", "blocks of 16", "no byte range")
    runs = ("call", "executor", "autograd")
    assert found >= set(itertools.product(runs, ("default", "numpy"), layouts))


def test_a_wrong_fusion_fails(monkeypatch):
    changes = epilogues._changes

    def forgetful(*arguments):
        return changes(*arguments) and changes(*arguments) | {"activation": None}

    monkeypatch.setattr(epilogues, "_changes", forgetful)
    x = mx.sym.Convolution(mx.sym.var("data"), kernel=(3, 3), num_filter=4, no_bias=True)
    rows = failing_rows(mx.sym.relu(x), IMAGE)
    assert {(row["of"], row["mode"]) for row in rows} == {("graph", "inference")}
    assert {row["library"] for row in rows} == {"default", "onednn"}


def test_the_callers_arrays_and_random_stream_are_kept():
    mx.random.seed(1)
    wanted = mx.nd.random.uniform(shape=3).asnumpy()
    mx.random.seed(1)
    data = mx.nd.array([1, 2])
    with mx.autograd.record():
        check_write_requests("log", {"data": data})
    assert data.asnumpy().tolist() == [1, 2] and data.grad is None
    assert (mx.nd.random.uniform(shape=3).asnumpy() == wanted).all()


@pytest.mark.parametrize(
    ("subject", "inputs", "options", "cause"),
    [
        ("swirl", IMAGE, {}, "unknown operator 'swirl'"),
        (mx.nd.relu, IMAGE, {}, "operator's name"),
        ("relu", (2, 3), {}, "dict"),
        ("relu", {}, {}, "shape of 'data'"),
        ("relu", {"x": (2,)}, {}, "'x'"),
        ("relu", {"data": [2, 3]}, {}, "tuple"),
        ("softmax", IMAGE, {"attrs": {"slope": 1}}, "slope"),
        ("relu", IMAGE, {"tolerance": np.inf}, "tolerance"),
        ("relu", IMAGE, {"seed": -1}, "seed"),
        (block(), IMAGE, {"attrs": {"axis": 1}}, "attrs"),
        ("log", {"data": -np.ones(2)}, {}, "no finite value"),
    ],
)
def test_bad_input_is_refused(subject, inputs, options, cause):
    with pytest.raises(mx.MXNetError, match=cause):
        check_write_requests(subject, inputs, **options)
