"""The combinations under which a Case is tried.

Each `check_` function takes a Case and returns a line for every fault of every combination.

A fast kernel meets every layout under every request. The NumPy kernel sees only the default
layout, and shared code does the rest, so there each layout and each request comes up at least
once, in pairings that differ from Case to Case.
"""

import zlib
from itertools import product

from support import trials
from support.comparison import mismatch
from support.placement import LAYOUTS, TAGS, applies
from support.sample import Sample

from addback.ops.lowering.kernel import registered

REQUESTS = ("null", "write", "inplace", "add")
LIBRARIES = (None, "onednn", "numpy")  # None: the default priority
DIFFERENCE_TOLERANCE = 1e-6


def check_known_value(case):
    return [
        fault
        for dtype in case.dtypes
        for sample in [Sample.drawn(case, dtype)]
        for library in _libraries(sample)
        for fault in _faults(trials.known_value, sample, library=library)
    ]


def check_requests(case):
    """Libraries, layouts and requests, and then layouts that differ within one call."""
    sample = _main_sample(case)
    layouts, requests, faults = _layouts(sample), _requests(sample), []
    mixed = list(zip(layouts, [*layouts[1:], layouts[0]]))
    uniform = [(layout,) for layout in layouts]
    for library in _libraries(sample):
        if library == "numpy":
            chosen = _paired(case, uniform + mixed[:1], requests)
        else:
            chosen = list(product(uniform, requests))
            chosen += _paired(case, mixed, [("write",), ("add",)])
        for some, reqs in chosen:
            options = {"layouts": some, "reqs": reqs, "out_layout": some[-1]}
            faults += _faults(trials.call, sample, library=library, **options)
    return faults


def check_aliasing(case):
    """Each output on top of each input: as that very array, and partly overlapping it."""
    sample, faults = _main_sample(case), []
    for library in _libraries(sample):
        for alias, layout, req in _aliases(sample, in_every_layout=library != "numpy"):
            options = {"layouts": (layout,), "reqs": (req,), "out_layout": layout, "alias": alias}
            faults += _faults(trials.call, sample, library=library, **options)
    return faults


def check_other_dtypes(case):
    """Every further dtype, written and added, with the layouts taken in turn."""
    samples = [Sample.drawn(case, dtype) for dtype in case.dtypes[1:]]
    if not samples:
        return []
    runs, layouts, faults = list(product(samples, ("write", "add"))), _layouts(samples[0]), []
    for (sample, req), layout in _paired(case, runs, layouts)[: len(runs)]:
        faults += _faults(trials.call, sample, layouts=(layout,), reqs=(req,), out_layout=layout)
    return faults


def check_derivatives(case):
    """The float64 gradients against finite differences of the reference."""
    sample = _main_sample(case).in_float64()
    return [
        f"gradient of {sample.names[i]}: {fault}"
        for i, found in trials.plain_gradients(sample).items()
        if (fault := mismatch(found, sample.finite_differences(i), DIFFERENCE_TOLERANCE))
    ]


def check_gradients(case):
    """Graphs and the tape against the float64 gradients, under every library and request."""
    sample = _main_sample(case)
    if not has_gradients(case):
        return [
            fault
            for library in _libraries(sample)
            for fault in _faults(trials.executor, sample, {}, library=library)
        ]
    gradients = trials.plain_gradients(sample.in_float64())
    # Gradient rules call other operators, so any library can matter. A graph and the tape share
    # their kernels, so they take turns with the libraries that are not the default.
    both, requests = [trials.executor, trials.autograd], [("write",), ("add",)]
    runs = [(trial, None, reqs, "default") for trial, reqs in product(both, requests)]
    others = _paired(case, list(product(both, requests)), ["onednn", "numpy", "onednn", None])
    if len(gradients) > 1:
        uneven = [("null", "add", "write"), ("write", "null", "null")]
        others += [(run, None) for run in _paired(case, both, uneven)]
    layouts = _paired(case, others, _layouts(sample)[1:])[: len(others)]
    runs += [(trial, library, reqs, layout) for ((trial, reqs), library), layout in layouts]
    return [
        fault
        for trial, library, reqs, layout in runs
        for fault in _faults(
            trial, sample, gradients, library=library, layouts=(layout,), reqs=reqs
        )
    ]


def check_fast(case):
    """No step of the float32 plans, for inference and for training, falls back to NumPy."""
    sample = Sample.drawn(case, "float32")
    return [
        fault
        for with_backward in (False, True)
        for fault in _faults(trials.fallbacks, sample, with_backward=with_backward)
    ]


def has_gradients(case):
    return bool(_main_sample(case).arguments)


def _main_sample(case):
    return Sample.drawn(case, case.dtypes[0])


def _faults(trial, sample, *arguments, **options):
    faults = []
    try:
        faults.extend(trial(sample, *arguments, **options))
    except Exception as error:
        faults.append(f"raised {error!r}")
    if not faults:
        return []
    dtypes = "/".join(dict.fromkeys(x.dtype.name for x in sample.inputs))
    return [f"{trial.__name__} {dtypes} {options}: {fault}" for fault in faults]


def _libraries(sample):
    """The preferences that can lead to different forward kernels."""
    offered = {key.library for key, _ in registered(type(sample.op_in_mode), None)}
    if not offered:
        return ["numpy"]
    return LIBRARIES if offered >= {"native", "onednn"} else [None, "numpy"]


def _layouts(sample):
    shapes = [*(x.shape for x in sample.inputs), *sample.shapes]
    return [layout for layout in LAYOUTS if any(applies(layout, shape) for shape in shapes)]


def _paired(case, firsts, seconds):
    """Pairs in which every item of both lists comes up. The Case decides which meet."""
    start = zlib.crc32(str(case).encode())
    return [
        (firsts[i % len(firsts)], seconds[(start + i) % len(seconds)])
        for i in range(max(len(firsts), len(seconds)))
    ]


def _requests(sample):
    """New outputs (None), one request for all, and with several outputs a different one each."""
    same = [(req,) for req in REQUESTS]
    rotations = [REQUESTS[i:] + REQUESTS[:i] for i in range(len(REQUESTS))]
    return [None, *same, *(rotations if len(sample.outputs) > 1 else ())]


def _aliases(sample, in_every_layout):
    """Every (alias, layout, request) that the shapes and dtypes allow."""
    for (output, shape), (source, x) in product(enumerate(sample.shapes), enumerate(sample.inputs)):
        if x.dtype != sample.dtypes[output] or source in sample.updates or 0 in (*shape, x.size):
            continue
        tagged = [layout for layout in TAGS if applies(layout, shape) and shape[1:] == x.shape[1:]]
        others = [*tagged, "no byte range"] if in_every_layout else []
        same_start = output, source, None if shape == x.shape else 0
        shifted = [(output, source, shift) for shift in (1, -1)]
        yield from product([same_start], ["byte range", *others], ("inplace", "add"))
        for layout in ["byte range", *others]:
            for alias, req in _paired(sample.case, shifted, ("write", "add")):
                yield alias, layout, req
