"""Every property, for every Case of every operator."""

import numpy as np
import pytest
from support import checker
from support.sample import Sample

from addback.ops.operator import Op
from addback.ops.registry import REGISTRY, find, is_of_numpy_mode
from addback.testing.comparison import has_no_finite_value

from .cases import all_cases

CASES = all_cases()


def for_cases(applies=lambda case: True):
    return pytest.mark.parametrize("case", list(filter(applies, CASES)), ids=str)


def assert_none(report):
    assert report.tried
    if report:
        pytest.fail(str(report), pytrace=False)


def test_every_operator_has_cases():
    """Those of NumPy mode are compared with NumPy itself, in tests/python/numpy."""
    plain = (op for name, op in REGISTRY.items() if not is_of_numpy_mode(name))
    expected = {op.name for op in plain if not op.is_open and op.holding is Op.holding}
    assert {case.op for case in CASES} == expected


def test_every_deterministic_operator_has_known_values():
    """The other checks trust the reference, so only these can show that it is wrong."""
    # Not `is_random`, which layers that have dropout set too.
    samples = [Sample.drawn(case) for case in CASES if ".random." not in find(case.op).__module__]
    known = {case.op for case in CASES if case.expected is not None}
    assert {sample.name for sample in samples} - known == set()
    several = {sample.name for sample in samples if len(sample.outputs) + len(sample.updates) > 1}
    assert several - {case.op for case in CASES if case.others} == set()


def test_no_case_compares_nan_with_nan_alone():
    blind = [case for case in CASES if any(map(has_no_finite_value, Sample.drawn(case).outputs))]
    assert list(map(str, blind)) == []


@for_cases(lambda case: case.expected is not None)
def test_known_value(case):
    assert_none(checker.check_known_value(case))


@for_cases()
def test_requests_and_layouts(case):
    assert_none(checker.check_requests(case))


@for_cases(checker.can_alias)
def test_aliasing(case):
    assert_none(checker.check_aliasing(case))


@for_cases(checker.can_be_sparse)
def test_sparse_operands_and_destinations(case):
    assert_none(checker.check_sparse(case))


@for_cases(lambda case: case.inputs and case.dtypes[1:])
def test_other_dtypes(case):
    assert_none(checker.check_other_dtypes(case))


@for_cases(lambda case: not case.no_derivative and checker.has_gradients(case))
def test_gradient_is_the_derivative(case):
    assert_none(checker.check_derivatives(case))


@for_cases(lambda case: case.no_derivative)
def test_a_case_without_a_derivative_has_none(case):
    with np.errstate(invalid="ignore"):
        assert checker.check_derivatives(case), "the case does not need no_derivative"


@for_cases()
def test_executor_and_autograd(case):
    assert_none(checker.check_gradients(case))


@for_cases(lambda case: case.fast)
def test_fast_case_never_falls_back(case):
    assert_none(checker.check_fast(case))
