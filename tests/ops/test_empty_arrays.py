"""Every Case with an empty first axis: right answers both ways, or a declared refusal."""

import re
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from support.checker import DIFFERENCE_TOLERANCE
from support.sample import Sample

import addback as mx
from addback.testing import trials
from addback.testing.comparison import mismatch
from addback.testing.trials import Combination

from .cases import all_cases

# Emptying some inputs and not the others mostly leaves shapes that do not fit together.
MISFIT = re.compile(
    r"has shape \(.*\), expected (\(|a batch)|shapes \(.*\) and \("
    r"|cannot (assign|broadcast|copy|cut|reshape) (shape )?\("
)
WRITE, ADD = Combination(reqs=("write",)), Combination(reqs=("add",))


def has_rows(case):
    """A case that is empty already meets all the checks of test_operators.py."""
    inputs = case.draw(np.random.default_rng(0))
    return any(x.ndim for x in inputs) and all(x.size for x in inputs)


CASES = list(filter(has_rows, all_cases()))


def emptied(case):
    """The samples in which some inputs have no rows, and the errors of those that are refused."""
    full, samples, errors = Sample.drawn(case).inputs, [], []
    with_rows = [i for i, x in enumerate(full) if x.ndim]
    for count in range(1, len(with_rows) + 1):
        for chosen in combinations(with_rows, count):
            inputs = [x[:0] if i in chosen else x for i, x in enumerate(full)]
            try:
                samples.append(Sample(replace(case, inputs=[x.shape for x in inputs]), inputs))
            except mx.MXNetError as error:
                errors.append(str(error))
    return samples, errors


def refusal_faults(case, samples, errors):
    """A misfit needs no declaration, as long as the operator takes other empty inputs."""
    declared = [e for e in errors if case.refuses_empty and re.search(case.refuses_empty, e)]
    needing = [e for e in errors if not MISFIT.search(e)]
    yield from (f"undeclared refusal: {error}" for error in needing if error not in declared)
    if not samples and not declared:
        yield f"takes no empty input, and does not declare why: {errors[0]}"
    if case.refuses_empty and samples and not set(declared) & set(needing):
        yield "does not need refuses_empty"


def faults_of(sample):
    yield from trials.call(sample, WRITE)
    yield from trials.call(sample, ADD)
    if not sample.arguments:
        yield from trials.executor(sample, WRITE, {})
        return
    exact = sample.in_float64()
    gradients = exact.plain_gradients()
    for i, found in gradients.items() if not sample.case.no_derivative else ():
        if fault := mismatch(found, exact.finite_differences(i), DIFFERENCE_TOLERANCE):
            yield f"derivative by {sample.names[i]}: {fault}"
    if any(np.isnan(gradient).any() for gradient in gradients.values()):
        yield "a gradient holds NaN"
    yield from trials.executor(sample, WRITE, gradients)
    yield from trials.autograd(sample, ADD, gradients)


@pytest.mark.parametrize("name", sorted({case.op for case in CASES}))
def test_an_empty_first_axis(name):
    faults = []
    for case in (case for case in CASES if case.op == name):
        samples, errors = emptied(case)
        faults += [f"{case}: {fault}" for fault in refusal_faults(case, samples, errors)]
        faults += [f"{sample.case}: {fault}" for sample in samples for fault in faults_of(sample)]
    assert not faults, "\n".join(faults)
