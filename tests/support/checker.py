"""The checks of a Case. Each returns a report that is true if it holds a fault."""

import zlib
from itertools import product

import numpy as np
from support.sample import Sample

from addback.core.spec import Spec
from addback.ndarray.autograd.tape import modes
from addback.testing import trials
from addback.testing.combinations import Combinations
from addback.testing.comparison import mismatch
from addback.testing.guards import SPARSE, applies, copied, thinned
from addback.testing.report import Report
from addback.testing.trials import Combination

DIFFERENCE_TOLERANCE = 1e-6


def has_gradients(case):
    return bool(Sample.drawn(case).arguments)


def can_alias(case):
    """Whether an output has the dtype of an input, and both have elements."""
    return any(_selection(case, Sample.drawn(case)).aliasing())


def check_known_value(case):
    report = Report()
    for dtype in case.dtypes:
        sample = Sample.drawn(case, dtype)
        runs = [(known_value, Combination(library)) for library in sample.libraries]
        report.run(dtype, sample, runs, [case.expected, *case.others])
    return report


def check_requests(case):
    sample = Sample.drawn(case)
    return _report(sample, _selection(case, sample).requests())


def check_aliasing(case):
    sample = Sample.drawn(case)
    return _report(sample, _selection(case, sample).aliasing())


def check_sparse(case):
    """Sparse operands, destinations and gradient arrays, with holes in the drawn inputs."""
    sample = Sample.drawn(case)
    # Values that are given, or kept from zero, may be all that the operator takes.
    is_free = [
        getattr(x, "values", None) is None and getattr(x, "low", -2) < 0 for x in case.inputs
    ]
    inputs = [thinned(x, i) if is_free[i] else x for i, x in enumerate(sample.inputs)]
    if any(is_free):
        sample = Sample(case, inputs)
    selection = _selection(case, sample)
    report = _report(sample, selection.sparse_calls())
    if sample.arguments and any(
        sample.op.infer_storage(*specs) != "default" or sample.op.sparse_inputs(*specs)
        for specs in _sparse_specs(sample)
    ):
        gradients = sample.in_float64().plain_gradients()
        if all(np.isfinite(x).all() for x in (*sample.outputs, *gradients.values())):
            report.run(sample.name, sample, selection.sparse_gradients(), gradients)
    return report


def can_be_sparse(case):
    return any(_selection(case, Sample.drawn(case)).sparse_calls())


def _sparse_specs(sample):
    for stype in SPARSE:
        specs = [Spec(x.shape, x.dtype) for x in sample.inputs]
        yield [x.stored_as(stype) if applies(stype, x.shape) else x for x in specs]


def check_other_dtypes(case):
    """Every further dtype, written and added, with the layouts taken in turn."""
    report, samples = Report(), {dtype: Sample.drawn(case, dtype) for dtype in case.dtypes[1:]}
    selection, runs = _selection(case, Sample.drawn(case)), list(product(samples, ("write", "add")))
    for (dtype, req), layout in selection.paired(runs, selection.layouts)[: len(runs)]:
        report.run(dtype, samples[dtype], [(trials.call, Combination(None, (layout,), (req,)))])
    return report


def check_derivatives(case):
    """The float64 gradients against finite differences of the reference."""
    return _report(Sample.drawn(case).in_float64(), [(derivatives, Combination("numpy"))])


def check_gradients(case):
    """Graphs and the tape against the float64 gradients, under every library and request."""
    sample = Sample.drawn(case)
    if not sample.arguments:
        return _report(sample, _selection(case, sample).forward(), {})
    gradients = sample.in_float64().plain_gradients()
    return _report(sample, _selection(case, sample).gradients(), gradients)


def check_fast(case):
    """No step of the float32 plans, for inference and for training, falls back to NumPy."""
    runs = [(fallbacks, Combination(reqs=reqs)) for reqs in [(), ("write",)]]
    return _report(Sample.drawn(case, "float32"), runs)


def known_value(sample, how, expected):
    with sample.running_on(how.library), modes(training=sample.training):
        arrays = list(map(copied, sample.inputs))
        results = [*sample.apply(arrays), *(arrays[i] for i in sample.updates)]
    stated = results if len(expected) > 1 else results[:1]
    for i, (found, wanted) in enumerate(zip(stated, expected, strict=True)):
        if fault := mismatch(found.asnumpy(), np.array(wanted), sample.tolerance):
            yield f"result {i}: {fault}"


def derivatives(sample, _):
    for i, found in sample.plain_gradients().items():
        if fault := mismatch(found, sample.finite_differences(i), DIFFERENCE_TOLERANCE):
            yield f"gradient of {sample.names[i]}: {fault}"


def fallbacks(sample, how):
    """The steps of the plan that run in NumPy."""
    grads = {i: copied(sample.inputs[i]) for i in (sample.arguments if how.reqs else ())}
    with sample.running_on(None):
        arrays = list(map(copied, sample.inputs))
        plan = trials.bind(sample, arrays, grads, dict.fromkeys(grads, "write")).plan()
    yield from (f"{step}: {step.reason}" for step in plan.steps if step.library == "numpy")


def _selection(case, sample):
    return Combinations(sample, turn=zlib.crc32(str(case).encode()))


def _report(sample, runs, *arguments):
    report = Report()
    report.run(sample.name, sample, runs, *arguments)
    return report
