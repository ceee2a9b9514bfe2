"""Rescaling, joining and pooling codes, where drawn calls seldom go."""

import numpy as np
import pytest
from support.codes import CodeCall, check, codes, run
from support.native import on_threads

import addback as mx
from addback.ops.definitions.quantized.codes import (
    INT8,
    INT32,
    UINT8,
    JoinCodes,
    LargestCodes,
    Rescale,
)
from addback.ops.registry import find


@pytest.mark.parametrize(
    ("data", "factor"),
    [(np.float32([1] * 40 + [np.nan]), 1), (np.float32([np.inf]), 0), (np.int8([3, 0]), np.inf)],
)
def test_rescaling_refuses_to_round_nan(data, factor):
    with pytest.raises(mx.MXNetError, match="NaN has no int8 code"):
        run(CodeCall(Rescale(dtype=INT8), [data, np.float32([factor])]))


def test_rescaling_saturates_what_is_infinite():
    check(CodeCall(Rescale(dtype=INT8), [np.float32([-1, 1e-9, np.inf]), np.float32([np.inf])]))


@pytest.mark.parametrize("dtype", [INT8, UINT8, INT32])
def test_ties_go_to_the_even_code_and_the_ends_hold(dtype):
    values = np.float32([*np.arange(-300, 300) / 2, 2**31, -(2**31), 2**31 - 128, 1e30, -1e30])
    check(CodeCall(Rescale(dtype=dtype), [values, np.float32([1])]))


@pytest.mark.parametrize("layout", ["default", "channels last"])
def test_threads_share_the_rows_of_a_join(layout):
    rng, concat = np.random.default_rng(0), find("Concat").parse({"num_args": 2})
    parts = [codes(rng, (3, 37, 19, 17), "uint8"), codes(rng, (3, 50, 19, 17), "int8")]
    with on_threads(5):
        call = CodeCall(JoinCodes(concat=concat, dtype=INT8), [*parts, *np.float32([[0.4], [1]])])
        assert check(call, [layout]) == ["native"]


@pytest.mark.parametrize("shape", [(2, 76, 1, 1), (1, 70, 30, 31)])
def test_max_pooling(shape):
    pooling = find("Pooling").parse({"kernel": (2, 2), "pad": (1, 1)})
    data = codes(np.random.default_rng(0), shape, "int8")
    with on_threads(3):
        assert check(CodeCall(LargestCodes(pooling=pooling), [data])) == ["native"]
