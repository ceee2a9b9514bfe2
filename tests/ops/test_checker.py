"""The checker must notice faults that are planted in the engine."""

from dataclasses import replace

import pytest
from numpy.lib.stride_tricks import as_strided
from support import checker
from support.native import forget_lowerings
from support.sample import Sample

from addback.core.entries import Entries
from addback.core.steps import Tensor
from addback.ops.lowering import commit, fallback, transfer
from addback.ops.lowering.cache import CALLS
from addback.ops.registry import find
from addback.testing import trials

from .cases import Case, given

EXP = Case("exp", [(2, 3, 2, 2)])


@pytest.fixture(autouse=True)
def no_faulty_call_stays_cached():
    forget_lowerings()
    yield
    forget_lowerings()


@pytest.mark.parametrize(
    "check", [checker.check_requests, checker.check_other_dtypes, checker.check_gradients]
)
@pytest.mark.parametrize("adds", [False, True])
def test_notices_an_ignored_request(monkeypatch, check, adds):
    def stubborn_transfer(builder, source, target, kind, **_):
        transfer.transfer(builder, source, target, kind, adds)

    assert not check(EXP)
    CALLS.clear()
    monkeypatch.setattr(commit, "_direct_request", lambda *_: None)
    monkeypatch.setattr(commit, "transfer", stubborn_transfer)
    assert "elements differ" in str(check(EXP))


@pytest.mark.parametrize("fault", ["forgets to add", "disorders keys"])
def test_notices_a_wrong_sparse_destination(monkeypatch, fault):
    def merge(old, new):
        if fault == "forgets to add":
            return new
        total = add(old, new)
        return total._replace(keys=total.keys[::-1], values=total.values[::-1])

    case, add = Case("exp", [(4, 3)], dtypes=("float64",)), Entries.__add__
    assert not checker.check_sparse(case)
    monkeypatch.setattr(Entries, "__add__", merge)
    message = "elements differ" if fault == "forgets to add" else "rising order"
    assert message in str(checker.check_sparse(case))


def test_notices_an_ignored_overlap(monkeypatch):
    case = Case("transpose", [(3, 3)])
    assert not checker.check_aliasing(case)
    CALLS.clear()
    monkeypatch.setattr(Tensor, "overlaps", lambda *_: False)
    assert "elements differ" in str(checker.check_aliasing(case))


def test_notices_a_write_past_the_end(monkeypatch):
    def overrun(target, value, adds):
        transfer.assign(target, value, adds)
        if target.ctypes.data % 64:  # a view, so the next element belongs to its margin
            as_strided(target, (target.size + 1,), (target.itemsize,))[-1] = 0

    monkeypatch.setattr(fallback, "assign", overrun)
    faults = trials.call(
        Sample.drawn(EXP), trials.Combination("numpy", ("default", "byte range"), ("write",))
    )
    assert "nothing may be written" in "".join(faults)


def test_notices_a_wrong_gradient(monkeypatch):
    monkeypatch.setattr(find("exp"), "gradient", lambda self, grad: grad, raising=False)
    assert "gradient of data: " in str(checker.check_derivatives(EXP))


def test_notices_a_wrong_known_value():
    report = checker.check_known_value(Case("_ones", [], {"shape": 2}, expected=[1, 1.001]))
    assert "element 1 is 1.0, expected 1.001" in str(report)


@pytest.mark.parametrize("others", [[[2]], [[1], [1]]])
def test_notices_a_wrong_state(others):
    attrs = {"lr": 0.5, "momentum": 0.5}
    case = Case("sgd_mom_update", given([1], [2], [4]), attrs, expected=[2], others=[[1]])
    assert not checker.check_known_value(case)
    assert checker.check_known_value(replace(case, others=others))


def test_notices_a_fallback():
    assert "no other kernel" in str(checker.check_fast(Case("_shuffle", [(5, 2)])))
