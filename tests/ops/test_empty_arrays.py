"""Every Case with an empty first axis: a right answer or an MXNetError, forward and backward."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from support.checker import DIFFERENCE_TOLERANCE
from support.sample import Sample
from support.trials import plain_gradients

import addback as mx
from addback.testing import trials
from addback.testing.comparison import mismatch
from addback.testing.trials import Combination

from .cases import all_cases

CASES = [case for case in all_cases() if case.inputs]
WRITE, ADD = Combination(reqs=("write",)), Combination(reqs=("add",))


def emptied(case):
    """The samples in which some inputs have no rows, as far as the operator accepts them."""
    full = Sample.drawn(case).inputs
    with_rows = [i for i, x in enumerate(full) if x.ndim and len(x)]
    for count in range(1, len(with_rows) + 1):
        for chosen in combinations(with_rows, count):
            inputs = [x[:0] if i in chosen else x for i, x in enumerate(full)]
            try:
                yield Sample(replace(case, inputs=[x.shape for x in inputs]), inputs)
            except mx.MXNetError:
                continue


def faults_of(sample):
    yield from trials.call(sample, WRITE)
    yield from trials.call(sample, ADD)
    if not sample.arguments:
        yield from trials.executor(sample, WRITE, {})
        return
    exact = sample.in_float64()
    gradients = plain_gradients(exact)
    for i, found in gradients.items() if sample.case.smooth else ():
        if fault := mismatch(found, exact.finite_differences(i), DIFFERENCE_TOLERANCE):
            yield f"derivative by {sample.names[i]}: {fault}"
    if any(np.isnan(gradient).any() for gradient in gradients.values()):
        yield "a gradient holds NaN"
    yield from trials.executor(sample, WRITE, gradients)
    yield from trials.autograd(sample, ADD, gradients)


@pytest.mark.parametrize("name", sorted({case.op for case in CASES}))
def test_an_empty_first_axis(name):
    faults = [
        f"{sample.case}: {fault}"
        for case in CASES
        if case.op == name
        for sample in emptied(case)
        for fault in faults_of(sample)
    ]
    assert not faults, "\n".join(faults)
