"""How calls are lowered: `commit`'s table, the cache, and the choice of a kernel."""

from collections import deque

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import addback as mx
from addback.ops.lowering import cache

S, nd = mx.sym, mx.nd
SHAPE = (2, 4, 3, 3)
X = np.random.default_rng(0).standard_normal(SHAPE).astype("float32")


def node(function, *inputs, name, library="onednn", **attributes):
    """A node that names its library, which also keeps it from being fused."""
    return function(*inputs, name=name, attr={"__library__": library}, **attributes)


def bind(symbol, grad_req="null", grad_layout="default", dtype="float32", prefer=("onednn",)):
    grad = nd.ones(SHAPE, dtype=dtype).to_layout(grad_layout)
    with mx.kernels.prefer(*prefer):
        return symbol.bind(mx.cpu(), [nd.array(X, dtype=dtype)], [grad], grad_req)


def steps_of(executor, name):
    return [step for step in executor.plan().steps if step.node == name]


def commits(executor, name):
    return [(step.kind, *(req.name for req in step.reqs)) for step in steps_of(executor, name)]


def gradient(executor):
    executor.forward(is_train=True)
    executor.backward(nd.ones(SHAPE))
    return executor.grad_arrays[0].asnumpy()


WRITE, INPLACE, ADD = (("kernel", req) for req in ("kWriteTo", "kWriteInplace", "kAddTo"))
COPY_BACK, ADD_BACK = ("copy_back", "kWriteTo"), ("add_back", "kAddTo")
SLOPES = {S.relu: X > 0, S.tanh: 1 - np.tanh(X) ** 2}
LP_POOLING = {"kernel": (2, 2), "pool_type": "lp", "p_value": 2}


# ReLU's gradient kernel can accumulate, and tanh's cannot.
@pytest.mark.parametrize(
    ("function", "grad_req", "layout", "expected"),
    [
        (S.relu, "null", "default", []),
        (S.relu, "write", "default", [WRITE]),
        (S.relu, "write", "nChw8c", [WRITE, COPY_BACK]),
        (S.relu, "add", "default", [ADD]),
        (S.relu, "add", "nhwc", [ADD]),
        (S.relu, "add", "nChw8c", [WRITE, ADD_BACK]),
        (S.tanh, "write", "default", [WRITE]),
        (S.tanh, "add", "default", [WRITE, ADD_BACK]),
    ],
)
def test_a_request_is_met_directly_or_through_scratch(function, grad_req, layout, expected):
    executor = bind(node(function, S.var("x"), name="f"), grad_req, layout)
    assert commits(executor, "f_backward") == expected
    values = {"null": np.ones(SHAPE), "write": SLOPES[function], "add": 1 + SLOPES[function]}
    assert_allclose(gradient(executor), values[grad_req], atol=1e-6)


def test_each_output_of_a_kernel_has_its_own_request():
    symbol = node(S.BatchNorm, S.var("x"), name="bn", fix_gamma=False)
    requests = {"x": "null", "bn_gamma": "add", "bn_beta": "write"}
    with mx.kernels.prefer("onednn"):
        executor = symbol.simple_bind(mx.cpu(), grad_req=requests, x=SHAPE)
    kernel = ("kernel", "kNullOp", "kWriteTo", "kWriteTo")
    assert commits(executor, "bn_backward") == [kernel, ADD_BACK]


@pytest.mark.parametrize("library", ["onednn", "numpy"])
@pytest.mark.parametrize("second", ["null", "write", "add"])
@pytest.mark.parametrize("first", ["null", "write", "add"])
def test_no_output_takes_the_request_of_another(first, second, library):
    outs = [nd.ones((2, 2, 3, 3)) for _ in range(2)]
    with mx.kernels.prefer(library):
        nd.split(nd.array(X), num_outputs=2, axis=1, out=outs, req=[first, second])
    for out, req, half in zip(outs, (first, second), np.split(X, 2, axis=1)):
        assert_array_equal(out.asnumpy(), {"null": 1, "write": half, "add": 1 + half}[req])


def test_only_the_last_reader_of_a_temporary_runs_in_place():
    first = node(S.tanh, S.var("x"), name="first")
    early, last = node(S.relu, first, name="early"), node(S.sigmoid, first, name="last")
    executor = bind(node(S.elemwise_mul, early, last, name="output"))
    found = [commits(executor, name) for name in ("first", "early", "last", "output")]
    assert found == [[WRITE], [WRITE], [INPLACE], [WRITE]]
    expected = np.tanh(X).clip(0) / (1 + np.exp(-np.tanh(X)))
    assert_allclose(executor.forward()[0].asnumpy(), expected, atol=1e-6)


@pytest.mark.parametrize(("grad_req", "expected"), [("null", INPLACE), ("write", WRITE)])
def test_a_value_that_backward_reads_is_not_overwritten(grad_req, expected):
    second = node(S.sigmoid, node(S.tanh, S.var("x"), name="first"), name="second")
    assert commits(bind(node(S.negative, second, name="output"), grad_req), "second") == [expected]


@pytest.mark.parametrize(("function", "later"), [(S.relu, [ADD]), (S.tanh, [WRITE, ADD_BACK])])
@pytest.mark.parametrize("at_variable", [False, True])
def test_gradients_that_meet_are_added_to_the_first(at_variable, function, later):
    fork = S.var("x") if at_variable else node(S.negative, -S.var("x"), name="fork")
    branches = [node(function, fork, name=name) for name in "ab"]
    executor = bind(node(S.elemwise_add, *branches, name="sum"), "write")
    assert sorted(commits(executor, f"{n}_backward") for n in "ab") == sorted([[WRITE], later])
    assert_allclose(gradient(executor), 2 * SLOPES[function], atol=1e-6)


@pytest.mark.parametrize("library", ["native", "onednn", "numpy"])
@pytest.mark.parametrize("req", ["null", "write", "inplace", "add"])
@pytest.mark.parametrize("start", [0, 40, 43, 77, 80])
def test_a_destination_may_overlap_an_input(start, req, library):
    expected = np.arange(120, dtype="float32")
    memory, result = nd.array(expected), expected[40:80] + expected[:40]
    with mx.kernels.prefer(library):
        nd.elemwise_add(memory[40:80], memory[:40], out=memory[start : start + 40], req=req)
    part = expected[start : start + 40]
    part[:] = {"null": part, "add": part + result}.get(req, result)
    assert_array_equal(memory.asnumpy(), expected)


@pytest.fixture
def calls():
    cache.CALLS.clear()
    return cache.CALLS


def test_the_cache_is_bounded_and_drops_the_least_recently_used(calls, monkeypatch):
    arrays = [nd.array(np.ones(size)) for size in range(1, 20)]
    monkeypatch.setattr(cache, "CAPACITY", 4)
    calls.clear()
    nd.relu(arrays[0])
    (favourite,) = calls.values()
    for array in arrays[1:]:
        nd.relu(array)
        nd.relu(arrays[0])
    assert len(calls) == 4
    assert favourite in calls.values()


def test_calls_that_hold_a_primitive_have_a_bound_of_their_own(calls, monkeypatch):
    arrays = [nd.array(np.ones(size)) for size in range(1, 20)]
    monkeypatch.setattr(cache, "PRIMITIVE_CAPACITY", 4)
    monkeypatch.setattr(cache, "_WITH_PRIMITIVES", deque())
    calls.clear()
    for library in ("native", "onednn"):
        with mx.kernels.prefer(library):
            for array in arrays:
                nd.tanh(array)
    assert len(calls) == len(arrays) + 4


@pytest.mark.parametrize("library", ["native", "numpy"])
def test_scalars_are_not_in_the_key(calls, library):
    x = nd.array(X)
    calls.clear()
    with mx.kernels.prefer(library):
        for scalar in (0.5, 2, -3):
            assert_array_equal((x * scalar).asnumpy(), X * scalar)
            assert_array_equal((scalar - x).asnumpy(), scalar - X)
    assert len(calls) == 2


def test_whatever_changes_the_steps_is_in_the_key(calls):
    x, out, memory = nd.array(X), nd.zeros(SHAPE), nd.zeros((3, *SHAPE[1:]))
    others = [x.reshape((2, -1)), x.astype("float64"), x.to_layout("nhwc")]

    def under(scope):
        with scope:
            nd.softmax(x)

    variants = [
        lambda: nd.softmax(x),
        lambda: nd.log_softmax(x),
        lambda: nd.softmax(x, axis=1),
        *(lambda other=other: nd.softmax(other) for other in others),
        lambda: nd.softmax(x, out=out),
        lambda: nd.softmax(x, out=out, req="add"),
        lambda: nd.softmax(out, out=out),
        lambda: nd.softmax(memory[:2], out=memory[1:]),
        lambda: under(mx.kernels.prefer("numpy")),
        lambda: under(mx.autograd.record()),
    ]
    calls.clear()
    for count, variant in enumerate(variants, 1):
        variant()
        variant()
        assert len(calls) == count


@pytest.mark.parametrize("library", ["native", "onednn", "numpy"])
@pytest.mark.parametrize("out_start", [None, 0, 2, 8])
def test_a_call_on_one_array_twice_serves_two_arrays_later(calls, out_start, library):
    for second in (0, 1, 4):
        values = np.arange(12, dtype="float32")
        memory = nd.array(values)
        out = None if out_start is None else memory[out_start : out_start + 4]
        with mx.kernels.prefer(library):
            result = nd.elemwise_add(memory[:4], memory[second : second + 4], out=out)
        assert_array_equal(result.asnumpy(), values[:4] + values[second : second + 4])


def test_a_cached_call_keeps_no_result():
    first, second = nd.relu(nd.array(X)), nd.relu(nd.array(-X))
    assert_array_equal((first - second).asnumpy(), X)


@pytest.mark.parametrize(
    ("attribute", "prefer", "expected"),
    [
        (None, (), "native"),
        (None, ("onednn",), "onednn"),
        (None, ("numpy", "onednn"), "numpy"),
        ("native", ("onednn",), "native"),
        ("onednn", ("numpy",), "onednn"),
        ("numpy", ("onednn",), "numpy"),
    ],
)
def test_the_attribute_comes_before_preference_and_priority(attribute, prefer, expected):
    x = S.var("x")
    symbol = S.elemwise_add(x, x, name="f", attr={"__library__": attribute} if attribute else None)
    executor = bind(symbol, prefer=prefer)
    assert [step.library for step in steps_of(executor, "f")] == [expected]
    assert_array_equal(executor.forward()[0].asnumpy(), 2 * X)


def test_a_library_that_declines_gives_way_to_the_next():
    (step,) = steps_of(bind(node(S.relu, S.var("x"), name="f")), "f")
    assert (step.library, step.reason) == ("native", None)


@pytest.mark.parametrize(
    ("function", "options", "dtype", "reason"),
    [
        (S.softmax, {"library": "numpy"}, "float32", "preferred"),
        (S.Pooling, LP_POOLING, "float32", "native: no kernel for lp pooling"),
        (S.softmax, {}, "float64", "onednn: no kernel for float64"),
        (S.sin, {}, "float32", "no other kernel"),
    ],
)
def test_a_fallback_states_its_reason(function, options, dtype, reason):
    executor = bind(node(function, S.var("x"), name="f", **options), dtype=dtype)
    (step,) = steps_of(executor, "f")
    assert step.library == "numpy"
    assert reason in step.reason
    assert reason in str(executor.plan())


def test_an_unknown_library_is_refused():
    with pytest.raises(mx.MXNetError, match="'cuda' is not a kernel library"):
        mx.kernels.prefer("cuda")
    with pytest.raises(mx.MXNetError, match="'cuda' is not a kernel library"):
        bind(node(S.relu, S.var("x"), name="f", library="cuda")).forward()


def test_a_reordered_copy_is_not_reused_after_its_view_was_overwritten():
    image = mx.sym.Convolution(mx.sym.var("x"), kernel=(1, 1), num_filter=4, name="conv")
    net = mx.sym.Group([mx.sym.negative(image.flatten()) * 2, mx.sym.exp(image.flatten())])
    with mx.kernels.unfused():  # so that `negative` is a step, and works in place
        executor = net.simple_bind(mx.cpu(), grad_req="null", x=(1, 4, 3, 3))
    for array in executor.arg_arrays:
        array[:] = np.random.default_rng(0).uniform(-1, 1, array.shape)
    doubled, exponential = (output.asnumpy().ravel() for output in executor.forward())
    np.testing.assert_allclose(exponential, np.exp(doubled / -2), rtol=1e-5)
