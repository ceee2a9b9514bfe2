"""Native kernels take their parameters and operands by name, and refuse any that do not fit."""

import re

import numpy as np
import pytest

from addback.core import _native
from addback.core._native import dnnl

FOLD = {"filters": 8, "eps": 0.5, "fix_gamma": False}
STATISTICS = {name: name for name in ("beta", "mean", "var")}
SAMPLES = {"low": [0, 0], "high": [0, 1], "share": [0, 0.5]}
RESIZE = {"images": 1, "channels": 1, "height": 2, "width": 2, "adds": False, "y": SAMPLES}
NORM = {"rows": 4, "channels": 2, "threads": 1, "eps": 0.1, "low": 0, "high": 1}
NORM |= {"fix_gamma": False, "of_batch": True}


def refused(message, error=TypeError):
    return pytest.raises(error, match=f"^{re.escape(message)}$")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"hihg": 2}, "unknown parameter hihg"),
        ({"filters": 8.0}, "parameter filters is 8.0, expected a 64-bit integer"),
        ({"filters": True}, "parameter filters is True, expected a 64-bit integer"),
        ({"filters": 2**63}, f"parameter filters is {2**63}, expected a 64-bit integer"),
        ({"fix_gamma": 1}, "parameter fix_gamma is 1, expected a bool"),
        ({"eps": "0"}, "parameter eps is '0', expected a number"),
        ({"eps": None}, "parameter eps is None, expected a number"),
        ({"eps": (0, 1)}, "parameter eps is (0, 1), expected a number"),
    ],
)
def test_wrong_parameters(change, message):
    with refused(f"kernel fold_bias: {message}"):
        _native.kernel("fold_bias", FOLD | change, gamma="gamma", out="out", **STATISTICS)


@pytest.mark.parametrize(
    ("x", "message"),
    [
        (3, "parameter x is 3, expected a dict"),
        ({"low": [0], "high": [0]}, "missing parameter x.share"),
        (SAMPLES | {"middle": []}, "unknown parameter x.middle"),
        (SAMPLES | {"low": 0}, "parameter x.low is 0, expected a sequence"),
        (SAMPLES | {"low": [0, 0.5]}, "parameter x.low[1] is 0.5, expected a 64-bit integer"),
    ],
)
def test_wrong_nested_parameters(x, message):
    with refused(f"kernel resize: {message}"):
        _native.kernel("resize", RESIZE | {"x": x}, data="data", out="out")


@pytest.mark.parametrize(
    ("operands", "message"),
    [
        ({"out": "out"}, "missing operand gamma"),
        ({"gamma": "x", "out": None}, "missing operand out"),
        ({"gamma": "x", "y": "y", "out": "out"}, "unknown operand y"),
        ({"gamma": "x", "y": None, "out": "out"}, "unknown operand y"),
        ({"gamma": ["x", "y"], "out": "out"}, "operand gamma must be one tensor"),
    ],
)
def test_wrong_operands(operands, message):
    with refused(f"kernel fold_bias: {message}"):
        _native.kernel("fold_bias", FOLD, **operands, **STATISTICS)


def test_missing_parameters_and_kernels():
    with refused("kernel fold_bias: missing parameter filters"):
        _native.kernel("fold_bias", {}, x="x", out="out")
    with refused("no native kernel is named fold_bais", ValueError):
        _native.kernel("fold_bais", FOLD, x="x", out="out")


def test_operands_take_the_kernels_order_without_those_that_are_absent():
    names = ["var", "out", "moving_var", "moving_mean", "beta", "gamma", "data"]
    parameters = NORM | {"momentum": 0.9, "adds": False, "swishes": False, "pitch": 2}
    before = dict(parameters)
    _, reads, writes = _native.kernel(
        "batch_norm", parameters, residual=None, **{name: name for name in names}
    )
    assert reads == ["data", "gamma", "beta", "moving_mean", "moving_var"]
    assert writes == ["out", "var"]
    assert parameters == before


def test_an_operand_that_only_some_calls_need():
    parameters = NORM | {f"adds_{name}": False for name in ("data", "gamma", "beta")}
    operands = {name: name for name in ("grad", "data", "gamma", "mean", "var", "data_grad")}
    with pytest.raises(ValueError, match="batch_norm_relu_backward: a gate needs the operand beta"):
        _native.kernel("batch_norm_relu_backward", parameters, **operands)


def table_bytes(offsets):
    parameters = {"shape": [len(offsets)], "offsets": offsets, "start": 0, "size": len(offsets)}
    parameters["dtype"] = np.dtype("int8")
    return _native.kernel("gather", parameters, x="x", out="out")[0].table_bytes


def test_integers_keep_all_their_bits():
    # As float64 these would be equal, and so not consecutive, and would need a table.
    assert table_bytes([2**60, 2**60 + 1]) == table_bytes([0, 1]) < table_bytes([0, 2])


def test_routines_report_the_memory_that_they_hold():
    assert 8000 <= table_bytes(range(0, 2000, 2)) <= 8100
    assert table_bytes(np.arange(1000)) <= 100
    assert _native.kernel("zero_bytes", {"nbytes": 8}, out="out")[0].table_bytes == 0
    descriptor = dnnl.eltwise(dnnl.Algorithm.eltwise_elu, dnnl.Desc((8,), "a"), 1, 0)
    routine = descriptor.routine([dnnl.SRC, dnnl.DST])
    assert routine.table_bytes > 4096  # generated code takes whole pages
    with pytest.raises(AttributeError):
        routine.table_bytes = 0
