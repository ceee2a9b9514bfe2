"""Every fast kernel but native convolution, on drawn shapes and attributes, against float64."""

import math

import numpy as np
import pytest
from hypothesis import given, note, settings
from hypothesis import strategies as st
from support.sample import Sample

import addback as mx
from addback.testing import trials
from addback.testing.guards import LAYOUTS

from ..ops.cases import Input
from .drawn_calls import FAMILIES

EXAMPLES = max(settings.default.max_examples // 8, 1)  # of each family
FORWARD_ONLY = ("rnn", "updates")  # no fast kernel computes their gradients

layouts = st.lists(st.sampled_from(LAYOUTS), min_size=1, max_size=2)
requests = st.sampled_from(["write", "add"])


@pytest.fixture(autouse=True)
def keep_thread_count():
    count = mx.get_num_threads()
    yield
    mx.set_num_threads(count)


def on_grid(rng, spec):
    """Multiples of 1/4, unless the range is too narrow for them."""
    spec = spec if isinstance(spec, Input) else Input(spec)
    values = spec.draw(rng, "float32")
    return np.round(values * 4) / 4 if spec.high - spec.low >= 1 else values


def may_use_winograd(case):
    return case.attrs.get("kernel") == (3, 3) and case.attrs["stride"] == (1, 1)


@pytest.mark.parametrize("family", FAMILIES)
@settings(max_examples=EXAMPLES)
@given(
    data=st.data(),
    seed=st.integers(0, 2**32),
    threads=st.integers(1, 3),
    library=st.sampled_from([None, "onednn"]),
    layouts=layouts,
    reqs=st.lists(requests, min_size=1, max_size=2),
    grad_reqs=st.lists(requests | st.just("null"), max_size=2),
)
def test_a_kernel_agrees_with_float64(
    family, data, seed, threads, library, layouts, reqs, grad_reqs
):
    case, tolerance, terms = data.draw(FAMILIES[family])
    if family == "convolution" or (family == "deconvolution" and may_use_winograd(case)):
        library = "onednn"
    note(f"{case} on {library}")
    rng = np.random.default_rng(seed)
    sample = Sample(case, [on_grid(rng, spec) for spec in case.inputs])
    sample.heads = [on_grid(rng, Input(shape, -1, 1)) for shape in sample.shapes]
    sample.tolerance = tolerance
    mx.set_num_threads(threads)

    how = trials.Combination(library, tuple(layouts), tuple(reqs))
    faults = list(trials.call(sample, how))
    if case.inputs:
        faults += trials.executor(sample, how, {})
    if sample.arguments and family not in FORWARD_ONLY:
        exact = sample.in_float64()
        exact.heads = [head.astype(np.float64) for head in sample.heads]
        gradients = exact.plain_gradients()
        # A sum may cancel to nothing, while the rounding errors of its terms add up.
        sample.tolerance = tolerance * math.sqrt(terms)
        faults += trials.executor(sample, how._replace(reqs=(*grad_reqs, reqs[0])), gradients)
    assert not faults
