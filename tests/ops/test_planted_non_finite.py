"""NaN and infinities in each operand of every Case.

The reference must pass a NaN on to every result that reads it, or refuse it as the Case declares.
A fast kernel must give what the reference gives, be that a number, an infinity or NaN.
"""

import re
from itertools import product

import numpy as np
import pytest
from support.sample import Sample

import addback as mx
from addback.ops.lowering.kernel import registered
from addback.ops.registry import find
from addback.testing import trials
from addback.testing.comparison import mismatch
from addback.testing.guards import copied
from addback.testing.sample import widened

from .cases import all_cases

VALUES = (np.nan, np.inf, -np.inf)
HEAD = "head gradient"
MOVES = (-9, 9)  # the results that these change are those that read an element
SPOTS = 8  # in each input, for the reference


def has_floats(case):
    inputs = case.draw(np.random.default_rng(0))
    return "float32" in case.dtypes and any(x.dtype.kind == "f" and x.size for x in inputs)


CASES = list(filter(has_floats, all_cases()))
for_operators = pytest.mark.parametrize("name", sorted({case.op for case in CASES}))


class Bound:
    """A sample's operator in a graph, to be run on other values of the same shapes."""

    def __init__(self, sample, library, with_backward):
        self.sample, self.library = sample, library
        self.arrays = list(map(copied, sample.inputs))
        self.grads = {i: copied(sample.inputs[i]) for i in sample.arguments if with_backward}
        with sample.running_on(library):
            reqs = dict.fromkeys(self.grads, "write")
            self.executor = trials.bind(sample, self.arrays, self.grads, reqs)
            steps = self.executor.plan().steps
        self.fast_kernels = frozenset(
            (step.op, step.library, step.detail)
            for step in steps
            if step.kind == "kernel" and step.library != "numpy"
        )

    def run(self, inputs, heads):
        for target, values in zip(self.arrays, inputs):
            target[...] = values
        with self.sample.running_on(self.library):
            outputs = self.executor.forward(is_train=self.sample.training)
            if self.grads:
                self.executor.backward(list(map(copied, heads)))
        names = self.sample.names
        results = {f"output {i}": y for i, y in enumerate(outputs)}
        results |= {f"new {names[i]}": self.arrays[i] for i in self.sample.updates}
        results |= {f"gradient of {names[i]}": grad for i, grad in self.grads.items()}
        return {name: y.asnumpy() for name, y in results.items()}


def samples_of(name):
    return [Sample.drawn(case, "float32") for case in CASES if case.op == name]


def with_value(operands, position, spot, value):
    changed = [operand.copy() for operand in operands]
    changed[position].flat[spot] = value
    return changed


def is_declared(case, operand, error):
    pattern = case.refuses_non_finite.get(operand)
    return bool(pattern and re.search(pattern, str(error)))


def hides_nan(before, moved, planted):
    """Whether an element that changes with an operand is a number when that operand is NaN."""
    return any(
        ((a != b) & np.isfinite(a) & np.isfinite(b) & ~np.isnan(c)).any()
        for a, b, c in zip(before, moved, planted, strict=True)
    )


def reference_faults(sample):
    case, inputs = sample.case, widened(sample.inputs)

    def results(operands):
        found = list(map(np.asarray, sample.reference(operands)))
        return found[: len(sample.outputs)] + found[len(found) - len(sample.updates) :]

    before, hidden = results(inputs), []
    for position, (name, x) in enumerate(zip(sample.names, inputs)):
        # test_kernels_agree_and_refusals_are_declared checks the refusals.
        if x.dtype.kind != "f" or name in case.refuses_non_finite:
            continue
        for spot in np.linspace(0, x.size - 1, min(x.size, SPOTS), dtype=int):
            values = np.nan, *(x.flat[spot] + move for move in MOVES)
            planted, *moved = (results(with_value(inputs, position, spot, v)) for v in values)
            if name in sample.op.shape_only:
                np.testing.assert_equal(planted, before)
            if any(hides_nan(before, each, planted) for each in moved):
                hidden.append(f"{case}: drops a NaN at {spot} of {name}")
    if not case.drops_nan:
        yield from hidden
    elif not hidden:
        yield f"{case}: does not need drops_nan"


def gradient_faults(sample):
    bound = Bound(sample, "numpy", with_backward=True)
    before = bound.run(sample.inputs, sample.heads).values()
    for position, head in enumerate(sample.heads):
        if head.dtype.kind == "f" and head.size:
            spot = head.size // 2
            heads = (with_value(sample.heads, position, spot, value) for value in (2, np.nan))
            if hides_nan(before, *(bound.run(sample.inputs, each).values() for each in heads)):
                yield f"{sample.case}: drops a NaN in the gradient of output {position}"


@for_operators
def test_the_reference_passes_nan_on(name):
    samples = samples_of(name)
    faults = [fault for sample in samples for fault in reference_faults(sample)]
    faults += [fault for s in samples if s.op.differentiable for fault in gradient_faults(s)]
    assert not faults, "\n".join(faults)


def plantings(sample):
    """Each value in each operand, taking turns at its start, its middle and its end."""
    operands, count = [*sample.inputs, *sample.heads], len(sample.inputs)
    names = [*sample.names, *[HEAD] * len(sample.heads)]
    for (position, x), (turn, value) in product(enumerate(operands), enumerate(VALUES)):
        if x.dtype.kind == "f" and x.size:
            spots = (0, x.size // 2, x.size - 1)
            planted = with_value(operands, position, spots[(position + turn) % len(spots)], value)
            yield names[position], value, planted[:count], planted[count:]


def may_be_nan(case, operand, result, wanted):
    """Where a fast kernel may give NaN in place of the reference's result."""
    if case.op not in ("Convolution", "Deconvolution"):
        return False
    pads = any(case.attrs.get("pad", ())) or "target_shape" in case.attrs
    meets_zeros = pads and operand in ("weight", HEAD if case.op == "Convolution" else "data")
    # A transposed convolution's windows reach beyond its input, whatever its padding.
    transposed = "gradient of data" if case.op == "Convolution" else "output 0"
    return np.isinf(wanted) | meets_zeros | (operand == "weight" and result == transposed)


def on_fast_kernels(sample):
    """Graphs that between them reach every fast kernel that the sample can."""
    fast, reached = {}, set()
    for option in product(("native", "onednn"), (True, False)):
        bound = Bound(sample, *option)
        if bound.fast_kernels - reached:
            fast[option] = bound
            reached |= bound.fast_kernels
    return fast


def planting_faults(sample, fast):
    case, reference, refused = sample.case, Bound(sample, "numpy", with_backward=True), set()
    for operand, value, inputs, heads in plantings(sample):
        try:
            expected = reference.run(inputs, heads)
        except mx.MXNetError as error:
            if not is_declared(case, operand, error):
                yield f"{case}, {value} in {operand}: undeclared refusal: {error}"
            if np.isnan(value):
                refused.add(operand)
            for bound in fast.values():
                with pytest.raises(mx.MXNetError, match=case.refuses_non_finite.get(operand)):
                    bound.run(inputs, heads)
            continue
        for option, bound in fast.items():
            for name, found in bound.run(inputs, heads).items():
                wanted = expected[name]
                excused = np.isnan(found) & may_be_nan(case, operand, name, wanted)
                if fault := mismatch(np.where(excused, wanted, found), wanted, sample.tolerance):
                    yield f"{case} {option}, {value} in {operand}: {name}: {fault}"
    yield from (f"{case}: takes NaN in {name}" for name in case.refuses_non_finite.keys() - refused)


@for_operators
def test_kernels_agree_and_refusals_are_declared(name):
    runs = [(sample, on_fast_kernels(sample)) for sample in samples_of(name)]
    faults = [fault for run in runs for fault in planting_faults(*run)]
    has_dense_kernel = any(not key.sparse for key, _ in registered(find(name), None))
    if has_dense_kernel and not any(fast for _, fast in runs):
        faults.append("no case reaches its fast kernel")
    assert not faults, "\n".join(faults)
