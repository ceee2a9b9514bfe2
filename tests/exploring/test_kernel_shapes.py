"""Every fast kernel, on drawn shapes, attributes and thread counts, against float64."""

import faulthandler
import math
import os
import time
from contextlib import contextmanager, nullcontext

import numpy as np
import pytest
from hypothesis import Phase, given, note, seed, settings
from hypothesis import strategies as st
from support.codes import WAYS, check, forced_way, onednn_as_on_vnni
from support.native import forced, forget_lowerings, on_threads
from support.sample import Sample

import addback as mx
from addback.ops.definitions.nn.fused import FusedConvolution, FusedDense, FusedNorm
from addback.ops.definitions.nn.fused_attention import FusedAttention
from addback.ops.lowering import choice, kernel
from addback.ops.registry import find
from addback.testing import trials
from addback.testing.comparison import OfLargest
from addback.testing.graph_sample import GraphSample
from addback.testing.guards import LAYOUTS, SPARSE, thinned

from ..ops.cases import Input
from .drawn_calls import CODE_FAMILIES, FAMILIES, ROUNDED

EXAMPLES = max(settings.default.max_examples // 8, 1)  # of each family
FORWARD_ONLY = (
    "updates",
    "lazy_updates",
    "sign_updates",
    "moment_updates",
    "lamb_updates",
    "sgd_forms",
    "moment_forms",
    "sums_of_squares",
    "fused_convolution",
    "fused_dense",
    "fused_attention",
)  # no fast kernel computes their gradients
TIMEOUT = 90  # seconds, for one call
CLIP = (-1, 2.5)
FUSED = {"Convolution": FusedConvolution, "BatchNorm": FusedNorm}
FUSED |= {"FullyConnected": FusedDense, "batch_dot": FusedAttention}
VARIANCES = (0, 0.75, 3.75)

layouts = st.lists(st.sampled_from(LAYOUTS), min_size=1, max_size=2)
requests = st.sampled_from(["write", "add"])
thread_counts = st.integers(1, 4) | st.sampled_from([8, 16, 32, 64]) | st.integers(1, 64)


@pytest.fixture(autouse=True)
def keep_thread_count():
    count = mx.get_num_threads()
    yield
    mx.set_num_threads(count)


@pytest.fixture(scope="module")
def watched(pytestconfig):
    """Records a call before it runs, and ends the process if it hangs."""
    with pytestconfig.pluginmanager.getplugin("capturemanager").global_and_fixture_disabled():
        terminal = os.dup(2)

    @contextmanager
    def watch(description):
        note(description)
        with open(pytestconfig.option.trail or os.devnull, "a") as trail:
            print(description, file=trail)
        faulthandler.dump_traceback_later(TIMEOUT, exit=True, file=terminal)
        try:
            yield
        finally:
            faulthandler.cancel_dump_traceback_later()

    yield watch
    os.close(terminal)


def on_grid(rng, spec):
    """Multiples of 1/4, unless the values are given or their range is too narrow."""
    spec = spec if isinstance(spec, Input) else Input(spec)
    values = spec.draw(rng, "float32")
    is_wide = spec.high - spec.low >= 1 and not spec.whole and spec.values is None
    return np.round(values * 4) / 4 if is_wide else values


def may_use_winograd(case):
    if case.op not in ("Convolution", "Deconvolution"):
        return False
    if case.attrs.get("num_group") != 1 or len(case.attrs["kernel"]) < 2:
        return False
    kernel, stride = (case.attrs[name][-2:] for name in ("kernel", "stride"))
    return (kernel == (3, 3) and stride in ((1, 1), (2, 2))) or (kernel[0], stride[0]) == (7, 2)


def graph_of(drawn):
    """The symbol of a call and its followers, that symbol before its activation, and the shapes."""
    case, followers = drawn.case, drawn.followers
    names = find(case.op).parse(case.attrs).input_names()
    shapes = {name: getattr(spec, "shape", spec) for name, spec in zip(names, case.inputs)}
    value = getattr(mx.sym, case.op)(*map(mx.sym.var, names), **case.attrs)
    if not followers:
        return value, value, shapes
    if followers.attention is not None:
        *batch, _, positions = value.infer_shape(**shapes)[1][0]
        shapes["values"] = (*batch, positions, positions % 37 + 1)
        value = mx.sym.batch_dot(
            mx.sym.softmax(value / 8, **followers.attention), mx.sym.var("values")
        )
    if followers.norm:
        value = mx.sym.BatchNorm(value, name="norm", **followers.norm)
    if followers.adds_residual:
        value = value + mx.sym.var("residual")
    activations = {
        None: lambda x: x,
        "relu": mx.sym.relu,
        "clip": lambda x: mx.sym.clip(x, *CLIP),
        "gelu": lambda x: mx.sym.LeakyReLU(x, act_type="gelu"),
        "hard swish": lambda x: x * (mx.sym.clip(x + 3, 0, 6) / 6),
        "leaky": lambda x: mx.sym.LeakyReLU(x, slope=0.25),
        "prelu": lambda x: mx.sym.LeakyReLU(x, mx.sym.var("slopes"), act_type="prelu"),
    }
    return activations[followers.activation](value), value, shapes


class Chain(GraphSample):
    """A call with its followers."""

    def __init__(self, drawn, rng):
        symbol, before_activation, shapes = graph_of(drawn)
        specs = dict(zip(shapes, drawn.case.inputs))
        arguments, _, states = symbol.infer_shape(**shapes)
        names = symbol.list_arguments() + symbol.list_auxiliary_states()
        inputs = {n: on_grid(rng, specs.get(n, s)) for n, s in zip(names, arguments + states)}
        if variance := inputs.get("norm_moving_var", np.empty(0)).size:
            inputs["norm_moving_var"] = rng.choice(np.float32(VARIANCES), variance)
        if training := drawn.case.training:
            # Rounding may put a value on the other side of a kink, so those get no gradient.
            (values,) = GraphSample(before_activation, inputs, True, None, False).outputs
            is_clear = np.all([abs(values - kink) > 1e-3 for kink in (0, -3, 3, *CLIP)], axis=0)
            self.heads = [on_grid(rng, Input(values.shape, -1, 1)) * is_clear]
        super().__init__(symbol, inputs, training, None, False)


def faults_of(family, drawn, rng, how, grad_reqs, tolerance):
    if drawn.followers:
        sample = Chain(drawn, rng)
    else:
        inputs = [on_grid(rng, spec) for spec in drawn.case.inputs]
        for i, stype in enumerate(drawn.stypes):
            inputs[i] = thinned(inputs[i], rng.integers(12)) if stype in SPARSE else inputs[i]
        sample = Sample(drawn.case, inputs)
        sample.heads = [on_grid(rng, Input(shape, -1, 1)) for shape in sample.shapes]
    sample.tolerance = tolerance
    if not drawn.followers:
        yield from trials.call(sample, how)
    if sample.inputs:
        yield from trials.executor(sample, how, {})
    if not sample.arguments or family in FORWARD_ONLY:
        return
    if drawn.followers:
        gradients = sample.gradients
    else:
        exact = sample.in_float64()
        exact.heads = [head.astype(dtype) for head, dtype in zip(sample.heads, exact.dtypes)]
        gradients = exact.plain_gradients()
    if drawn.terms > 1:  # a sum may cancel to nothing, while the errors of its terms add up
        sample.tolerance = tolerance * math.sqrt(drawn.terms)
    yield from trials.executor(sample, how._replace(reqs=(*grad_reqs, how.reqs[0])), gradients)


@pytest.mark.parametrize("family", FAMILIES)
@settings(max_examples=EXAMPLES)
@given(
    data=st.data(),
    seed=st.integers(0, 2**32),
    threads=thread_counts,
    library=st.sampled_from([None, "onednn"]),
    tile=st.sampled_from([None, 0, 2, 4]),  # None: our convolutions choose, also their threads
    layouts=layouts,
    reqs=st.lists(requests, min_size=1, max_size=2),
    grad_reqs=st.lists(requests | st.just("null"), max_size=2),
)
def test_a_kernel_agrees_with_float64(
    watched, pytestconfig, family, data, seed, threads, library, tile, layouts, reqs, grad_reqs
):
    drawn = data.draw(FAMILIES[family])
    if time.time() > (pytestconfig.option.until or math.inf):
        return  # a family can take minutes with more threads than cores, and the soak's time is up
    tolerance, rng = drawn.tolerance, np.random.default_rng(seed)
    if library is None and tile != 0 and may_use_winograd(drawn.case):
        if drawn.followers:  # an activation hides the largest sum, which the error follows
            tile = 0
        else:
            tolerance = OfLargest(ROUNDED)
    if drawn.stypes:
        layouts = [*drawn.stypes, data.draw(st.sampled_from([*SPARSE, layouts[-1]]))]
    how = trials.Combination(library, tuple(layouts), tuple(reqs))
    mx.set_num_threads(threads)
    with (
        watched(f"{drawn.case} {drawn.followers or ''} {how} {grad_reqs=} {threads=} {tile=}"),
        nullcontext() if tile is None else forced(threads, tile),
    ):
        faults = list(faults_of(family, drawn, rng, how, grad_reqs, tolerance))
    assert not faults


def kernels_for(family, way, threads):
    if family == "unforced_layers":
        return on_threads(threads)
    return onednn_as_on_vnni(threads) if family == "gentle_layers" else forced_way(way, threads)


@pytest.mark.parametrize("family", CODE_FAMILIES)
@settings(max_examples=2 * EXAMPLES)
@given(
    data=st.data(),
    threads=thread_counts,
    way=st.sampled_from([*WAYS, None]),
    layouts=layouts,
    req=st.sampled_from(["write", "add", "in place"]),
)
def test_a_kernel_on_codes_agrees_with_its_reference(
    watched, pytestconfig, family, data, threads, way, layouts, req
):
    call = data.draw(CODE_FAMILIES[family])
    if time.time() > (pytestconfig.option.until or math.inf):
        return
    with watched(f"{call} {way} {layouts} {req} {threads=}"), kernels_for(family, way, threads):
        check(call, layouts, req)


def test_the_families_reach_every_fast_kernel(monkeypatch):
    missing = {
        (cls, method, key.library, factory)
        for (cls, method), entries in kernel._KERNELS.items()
        for key, factory in entries
        if getattr(factory, "func", factory).__module__.startswith("addback.") and not key.sparse
    }
    assert {library for _, _, library, _ in missing} == {"native", "onednn"}
    build = choice._build

    def recording(key, factory, call):
        built = build(key, factory, call)  # raises if the kernel declines
        op, method = kernel.subject(call.op)
        missing.difference_update((cls, method, key.library, factory) for cls in type(op).__mro__)
        return built

    def lacks_a_kernel(op):
        return any(issubclass(op, cls) for cls, *_ in missing)

    def is_promising(seen):
        return len(seen) > 2 or any(map(lacks_a_kernel, seen))

    def lower_some(family, attempt, is_thorough):
        @seed(attempt)
        @settings(max_examples=20 if attempt else 6, phases=[Phase.generate])
        @given(FAMILIES[family])
        def lower(drawn):
            op = type(find(drawn.case.op).parse(drawn.case.attrs))
            op = FUSED[drawn.case.op] if drawn.followers else op
            operators[family].add(op)
            if not missing or not (is_thorough or lacks_a_kernel(op)):
                return
            symbol, _, shapes = graph_of(drawn)
            for library in ("native", "onednn"):
                for req in ("null", "write")[: 1 if family in FORWARD_ONLY else 2]:
                    with mx.kernels.prefer(library):
                        symbol.simple_bind(mx.cpu(), grad_req=req, **shapes).plan()

        lower()

    @settings(max_examples=8, phases=[Phase.generate])
    @given(data=st.data())
    def run_on_codes(family, data):
        with kernels_for(family, None, 1):
            check(data.draw(CODE_FAMILIES[family]))

    monkeypatch.setattr(choice, "_build", recording)
    for family in CODE_FAMILIES:
        run_on_codes(family)
    forget_lowerings()
    # The families that are left out only repeat the operators of others, on slower shapes.
    operators = {
        name: set()
        for name in FAMILIES
        if not name.startswith(("large_", "long_", "sparse", "lazy_"))
    }
    # To be quick, most rounds draw only from families of many operators or of one that is due.
    for attempt in range(30):
        is_thorough = attempt in (0, 20, 25)
        for family, seen in operators.items():
            if missing and (is_thorough or attempt == 1 or is_promising(seen)):
                lower_some(family, attempt, is_thorough)
    assert (
        sorted((cls.__name__, method or "", library) for cls, method, library, _ in missing) == []
    )
