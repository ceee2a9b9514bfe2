"""Fused plans against unfused and NumPy ones, and the folded weights that they keep."""

import re
from itertools import cycle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.relevance import note_relevant, relevant_in

import addback as mx

from ..networks import assert_agree, convolution, hard_swish, head_gradients, randomize, snapshot

S = mx.sym
SHAPE = (2, 8, 6, 5)
NORM_PARAMETERS = ("gamma", "beta", "moving_mean", "moving_var")
for_libraries = pytest.mark.parametrize("prefer", [(), ("onednn",)], ids=["default", "onednn"])


def norm(x, **attributes):
    return S.BatchNorm(x, **{"fix_gamma": False, "eps": 0.1} | attributes)


def clip(x):
    return S.clip(x, -0.7, 0.9)


# Each takes the value before it, any earlier value, and the variables that layers share.
CONVOLUTIONS = {
    "3x3": lambda x, y, v: convolution(x, v["channels"]),
    "1x1": lambda x, y, v: convolution(x, v["channels"], 1, no_bias=True),
    "depthwise": lambda x, y, v: convolution(x, v["channels"], num_group=v["channels"]),
    "shared weight": lambda x, y, v: convolution(x, v["channels"], weight=v["weight"]),
}
NORMS = {
    "norm": lambda x, y, v: norm(x),
    "fixed gamma": lambda x, y, v: norm(x, fix_gamma=True),
    "frozen": lambda x, y, v: norm(x, use_global_stats=True),
    "shared norm": lambda x, y, v: norm(x, **v["norm"]),
    "shared, other eps": lambda x, y, v: norm(x, eps=0.5, momentum=0.5, **v["norm"]),
    "shared, frozen": lambda x, y, v: norm(x, use_global_stats=True, **v["norm"]),
}
ADDITIONS = {
    "x + y": lambda x, y, v: x + y,
    "y + x": lambda x, y, v: S.broadcast_add(y, x),
    "add_n": lambda x, y, v: S.add_n(x, y),
}
ACTIVATIONS = {
    "relu": lambda x, y, v: S.relu(x),
    "Activation": lambda x, y, v: S.Activation(x, act_type="relu"),
    "clip": lambda x, y, v: clip(x),
    "hard swish": lambda x, y, v: hard_swish(x),
}
STAGES = (CONVOLUTIONS, NORMS, ADDITIONS, ACTIVATIONS, ADDITIONS)
LAYERS = CONVOLUTIONS | NORMS | ADDITIONS | ACTIVATIONS


@st.composite
def graphs(draw):
    """Chains in the order that fuses, with gaps, which read and tap each other's values."""
    shape = (2, draw(st.sampled_from([3, 8, 20])), *draw(st.sampled_from([(3, 2), (9, 7)])))
    shared = {"channels": shape[1], "weight": S.var("weight")}
    shared["norm"] = {name: S.var(name) for name in NORM_PARAMETERS}
    values, ends = [S.var("data")], set()
    with mx.name.NameManager():
        for _ in range(draw(st.integers(1, 4))):
            at = draw(st.just(len(values) - 1) | st.integers(0, len(values) - 1))
            for stage in STAGES:
                if draw(st.sampled_from([True, True, False])):
                    layer = LAYERS[draw(st.sampled_from(list(stage)))]
                    other = draw(st.integers(0, len(values) - 1))
                    values.append(layer(values[at], values[other], shared))
                    ends -= {at, other} if stage is ADDITIONS else {at}
                    at = len(values) - 1
            ends.add(at)
    ends |= draw(st.sets(st.integers(0, len(values) - 1), max_size=2))
    return S.Group([values[index] for index in sorted(ends)]), shape


def bind(symbol, shape=SHAPE, requests=("null",), layout="default", prefer=()):
    """`layout` is that of every argument with four axes, weights included, and of its gradient."""
    names, (shapes, _, state_shapes) = symbol.list_arguments(), symbol.infer_shape(data=shape)
    requests = dict(zip(names, cycle(requests)))

    def full(shape, value):
        return mx.nd.full(shape, value).to_layout(layout if len(shape) == 4 else "default")

    args = [full(shape, 0) for shape in shapes]
    grads = [full(s, np.nan if requests[n] == "write" else 0.5) for n, s in zip(names, shapes)]
    with mx.kernels.prefer(*prefer):
        states = [mx.nd.zeros(shape) for shape in state_shapes]
        return randomize(symbol.bind(mx.cpu(), args, grads, requests, states))


def step(executor, is_train):
    executor.forward(is_train=is_train)
    executor.backward(head_gradients(executor))
    return snapshot(executor)


@for_libraries
@pytest.mark.parametrize("is_train", [False, True], ids=["inference", "training"])
@relevant_in(0.1)
@settings(max_examples=20)
@given(
    graphs(),
    st.lists(st.sampled_from(["write", "add", "null"]), min_size=1, max_size=4),
    st.sampled_from(["default", "nhwc", "nChw8c"]),
)
def test_fusion_changes_no_result(is_train, prefer, graph, requests, layout):
    requests = requests if is_train else ["null"]
    fused = bind(*graph, requests, layout, prefer)
    with mx.kernels.unfused():
        unfused = bind(*graph, requests, layout, prefer)
    reference = bind(*graph, requests, prefer=["numpy"])
    assert fused_operators(unfused) == fused_operators(reference) == []
    note_relevant(fused_operators(fused))
    for seed in range(2):
        found, *others = (step(randomize(x, seed), is_train) for x in (fused, unfused, reference))
        for expected in others:
            assert_agree(found, expected)
        for array, unchanged in zip(fused.arg_arrays, reference.arg_arrays):
            np.testing.assert_array_equal(array.asnumpy(), unchanged.asnumpy())


def fused_operators(executor):
    """Those of forward that start with a convolution or a BatchNorm, in order."""
    steps = [step for step in executor.plan().steps if not step.node.endswith("_backward")]
    return list(
        {
            step.node: step.op for step in steps if re.match(r"(Convolution|BatchNorm)\+", step.op)
        }.values()
    )


def tapped(value, follower):
    return S.Group([follower(value), value])


def twice_normalized(x):
    shared = {name: S.var(name) for name in NORM_PARAMETERS}
    return S.relu(norm(S.relu(norm(x, **shared)), **shared))


# Of the data x and a convolution c of it: the symbol, and what fuses in inference and in training.
CHAINS = {
    "residual block": (
        lambda x, c: S.relu(norm(c) + x),
        ["Convolution+BatchNorm+add+relu"],
        ["BatchNorm+add+relu"],
    ),
    "clip": (lambda x, c: clip(norm(c)), ["Convolution+BatchNorm+clip"], ["BatchNorm+clip"]),
    "clip of a sum": (
        lambda x, c: clip(x + norm(c)),
        ["Convolution+BatchNorm+add+clip"],
        ["BatchNorm+add"],
    ),
    "hard swish": (
        lambda x, c: hard_swish(norm(c)),
        ["Convolution+BatchNorm+hard_swish"],
        ["BatchNorm+hard_swish"],
    ),
    "hard swish of a sum": (
        lambda x, c: hard_swish(x + norm(c)),
        ["Convolution+BatchNorm+add+hard_swish"],
        ["BatchNorm+add"],
    ),
    "past a dropout that is off": (
        lambda x, c: S.relu(S.Dropout(c, p=0)),
        ["Convolution+relu"],
        [],
    ),
    "no norm": (lambda x, c: S.relu(c + x), ["Convolution+add+relu"], []),
    "the convolution is an output": (
        lambda x, c: tapped(c, lambda y: S.relu(norm(y))),
        ["BatchNorm+relu"],
        ["BatchNorm+relu"],
    ),
    "the norm is an output": (lambda x, c: tapped(norm(c), S.relu), ["Convolution+BatchNorm"], []),
    "a second reader": (lambda x, c: S.relu(c) * c, [], []),
    "added to itself": (lambda x, c: c + c, [], []),
    "a broadcast": (lambda x, c: S.broadcast_add(c, S.mean(x, axis=0, keepdims=True)), [], []),
    "another axis": (lambda x, c: S.relu(norm(c, axis=2)), [], []),
    "shared statistics": (
        lambda x, c: twice_normalized(c),
        ["Convolution+BatchNorm+relu", "BatchNorm+relu"],
        [],
    ),
}


@for_libraries
@pytest.mark.parametrize("chain", CHAINS)
def test_what_fuses(chain, prefer):
    build, *expected = CHAINS[chain]
    data = S.var("data")
    symbol = build(data, convolution(data, SHAPE[1]))
    for is_train, req in [(False, "null"), (True, "write")]:
        fused, reference = (bind(symbol, SHAPE, [req], prefer=p) for p in (prefer, ["numpy"]))
        assert fused_operators(fused) == expected[is_train]
        assert_agree(step(fused, is_train), step(reference, is_train))


PARAMETERS = ("conv_weight", "conv_bias", *(f"norm_{name}" for name in NORM_PARAMETERS))


def block(**attributes):
    return norm(convolution(S.var("data"), SHAPE[1], name="conv"), name="norm", **attributes)


def rebound(executor, symbol, prefer, grad_req="null"):
    """Another executor on the same arguments and states."""
    grads = [mx.nd.zeros(array.shape) for array in executor.arg_arrays]
    with mx.kernels.prefer(*prefer):
        return symbol.bind(mx.cpu(), executor.arg_arrays, grads, grad_req, executor.aux_arrays)


def current_output(executor, **attributes):
    """The output of inference, checked against NumPy on the parameters as they are now."""
    found = executor.forward()[0].asnumpy()
    reference = rebound(executor, block(**attributes), ["numpy"])
    assert_agree({"output": found}, {"output": reference.forward()[0].asnumpy()})
    return found


def assert_follows(executor, change):
    before = current_output(executor)
    change()
    assert np.abs(current_output(executor) - before).max() > 0.01


def into_gradient(array):
    executor = S.var("x").bind(mx.cpu(), [array.copy()], [array], "add")
    executor.forward(is_train=True)
    executor.backward(mx.nd.ones(array.shape))


def through_dlpack(array):
    mx.nd.from_dlpack(array.to_dlpack_for_write())[:] += 1


ROUTES = {
    "assignment": lambda x: x.__setitem__(slice(None), x.asnumpy() + 1),
    "one element": lambda x: x.__setitem__((0,) * x.ndim, 5),
    "index array": lambda x: x.__setitem__([0, 3], 2),
    "in place": lambda x: x.__imul__(2),
    "row view": lambda x: x[2:5].__iadd__(1),
    "reshaped view": lambda x: x.reshape((-1,)).__iadd__(1),
    "out": lambda x: mx.nd.exp(x, out=x),
    "out of NumPy's kernel": lambda x: mx.nd.sqrt(mx.nd.ones(x.shape), out=x, req="add"),
    "copyto": lambda x: (x + 1).copyto(x),
    "gradient array": into_gradient,
    "DLPack": through_dlpack,
}


@for_libraries
@pytest.mark.parametrize(
    ("route", "layout"),
    [(route, "default") for route in ROUTES]
    + [(route, "nChw8c") for route in ("assignment", "row view", "reshaped view", "out")],
)
def test_folded_weights_follow_every_parameter(route, layout, prefer):
    executor = bind(block(), layout=layout, prefer=prefer)
    assert fused_operators(executor) == ["Convolution+BatchNorm"]
    for name in PARAMETERS:
        array = {**executor.arg_dict, **executor.aux_dict}[name]
        assert_follows(executor, lambda array=array: ROUTES[route](array))


@for_libraries
@pytest.mark.parametrize("name", PARAMETERS)
def test_folded_weights_follow_memory_on_loan(name, prefer):
    executor = bind(block(), prefer=prefer)
    current_output(executor)
    array = {**executor.arg_dict, **executor.aux_dict}[name]
    held = [mx.nd.from_dlpack(array.to_dlpack_for_write())]
    for _ in range(2):
        assert_follows(executor, lambda: held[0].__imul__(2))
    assert_follows(executor, lambda: held.pop().__imul__(2))


@for_libraries
def test_folded_weights_follow_memory_that_numpy_owns(prefer):
    executor, weight = bind(block()), np.ones((8, 8, 3, 3), "float32")
    args = {**executor.arg_dict, "conv_weight": mx.nd.from_dlpack(weight)}
    with mx.kernels.prefer(*prefer):
        executor = block().bind(mx.cpu(), args, aux_states=executor.aux_arrays)
    assert_follows(executor, lambda: weight.fill(0.5))


@for_libraries
@pytest.mark.parametrize("trainer", ["itself", "itself, without gradients", "another"])
def test_folded_weights_follow_training(trainer, prefer):
    executor = bind(block(), requests=["write" if trainer == "itself" else "null"], prefer=prefer)
    trained = rebound(executor, block(), prefer, "write") if trainer == "another" else executor
    for _ in range(2):
        assert_follows(executor, lambda: step(trained, is_train=True))


def folded(executor):
    """What holds the folded weights and bias, and keeps them current."""
    executor.forward()
    ((_, derived),) = executor._owner.workspace.packings._kept.values()
    return derived


@for_libraries
def test_executors_share_folded_weights(prefer):
    first = bind(block(), prefer=prefer)
    second, other_eps = rebound(first, block(), prefer), rebound(first, block(eps=1), prefer)
    assert len(folded(first)) == 2
    assert folded(second) == folded(first)
    for stranger in (other_eps, bind(block(), prefer=prefer)):
        assert set(folded(stranger)).isdisjoint(folded(first))
    for executor in (first, second):
        assert_follows(executor, lambda: second.arg_dict["norm_gamma"].__imul__(2))
        current_output(other_eps, eps=1)
    del first
    assert_follows(second, lambda: second.arg_dict["conv_weight"].__imul__(2))


@pytest.mark.parametrize("library", ["native", "onednn"])
@pytest.mark.parametrize("kernel", [1, 3])
@pytest.mark.parametrize("act_type", ["leaky", "prelu"])
def test_slopes_are_fused_after_a_residual(act_type, kernel, library):
    x = mx.sym.var("x")
    y = mx.sym.Convolution(x, kernel=(kernel,) * 2, pad=(kernel // 2,) * 2, num_filter=19)
    net = mx.sym.LeakyReLU(mx.sym.BatchNorm(y) + x, act_type=act_type)
    with mx.kernels.prefer(library):
        fused = net.simple_bind(mx.cpu(), grad_req="null", x=(2, 19, 9, 9))
    with mx.kernels.prefer("numpy"):
        reference = net.bind(mx.cpu(), fused.arg_dict, aux_states=fused.aux_dict)
    assert "Convolution+BatchNorm+add+LeakyReLU" in {step.op for step in fused.plan().steps}
    rng = np.random.default_rng(0)
    for _ in range(2):
        for array in fused.arg_arrays + fused.aux_arrays:
            array[:] = rng.uniform(-0.5, 0.5, array.shape) + any(
                array is a for a in fused.aux_arrays
            )
        got, want = (executor.forward()[0].asnumpy() for executor in (fused, reference))
        np.testing.assert_allclose(got, want, atol=1e-4)
