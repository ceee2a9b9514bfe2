"""NaN and infinities in each operand of every Case that reaches a fast kernel, against NumPy.

Every number that a fast kernel gives must be the reference's, so no NaN can vanish. It may give NaN
for an infinity, but for a finite number only where docs/performance.md says so.
"""

from itertools import product

import numpy as np
import pytest
from support.sample import Sample

import addback as mx
from addback.testing import trials
from addback.testing.comparison import mismatch
from addback.testing.placement import copied

from .cases import all_cases

VALUES = (np.nan, np.inf, -np.inf)
HEAD = "head gradient"
CASES = [case for case in all_cases() if case.inputs and "float32" in case.dtypes]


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


def plantings(sample):
    """Each value in each operand, taking turns at its start, its middle and its end."""
    operands, count = [*sample.inputs, *sample.heads], len(sample.inputs)
    names = [*sample.names, *[HEAD] * len(sample.heads)]
    for (position, x), (turn, value) in product(enumerate(operands), enumerate(VALUES)):
        if x.dtype.kind == "f" and x.size:
            planted = [operand.copy() for operand in operands]
            spots = (0, x.size // 2, x.size - 1)
            planted[position].flat[spots[(position + turn) % len(spots)]] = value
            yield names[position], value, planted[:count], planted[count:]


def is_multiplied_by_zero(case, operand, value):
    """Whether a kernel may multiply this value by a 0 where the reference leaves it out."""
    if case.op in ("Convolution", "Deconvolution"):
        pads = any(case.attrs.get("pad", ())) or "target_shape" in case.attrs
        return pads and operand in ("weight", HEAD if case.op == "Convolution" else "data")
    act_type = case.attrs.get("act_type")
    is_infinite_data = operand == "data" and np.isinf(value)
    return {"gelu": is_infinite_data, "prelu": is_infinite_data or operand != "data"}.get(act_type)


def faults_of(sample):
    fast, reached = {}, set()
    for option in product(("native", "onednn"), (True, False)):
        bound = Bound(sample, *option)
        if bound.fast_kernels - reached:
            fast[option] = bound
            reached |= bound.fast_kernels
    if not fast:
        return
    reference = Bound(sample, "numpy", with_backward=True)
    for operand, value, inputs, heads in plantings(sample):
        try:
            expected = reference.run(inputs, heads)
        except mx.MXNetError:  # no index or length can be such a value
            continue
        may_spread = is_multiplied_by_zero(sample.case, operand, value)
        for option, bound in fast.items():
            for name, found in bound.run(inputs, heads).items():
                wanted = expected[name]
                excused = np.isnan(found) & (np.isinf(wanted) | bool(may_spread))
                if fault := mismatch(np.where(excused, wanted, found), wanted, sample.tolerance):
                    yield f"{sample.case} {option}, {value} in {operand}: {name}: {fault}"


@pytest.mark.parametrize("name", sorted({case.op for case in CASES}))
def test_no_nan_vanishes_and_no_number_is_wrong(name):
    samples = [Sample.drawn(case, "float32") for case in CASES if case.op == name]
    faults = [fault for sample in samples for fault in faults_of(sample)]
    assert not faults, "\n".join(faults)
