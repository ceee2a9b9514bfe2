"""Casts give NumPy's bits, and no step of theirs runs on it but the few that are declared."""

from itertools import permutations

import numpy as np
import pytest

import addback as mx
from addback.core.types import DTYPES


def cast(values, dtype):
    return mx.nd.Cast(mx.nd.array(values, dtype=values.dtype), dtype=dtype).asnumpy()


def assert_same_bits(found, wanted):
    np.testing.assert_array_equal(found, wanted, strict=True)
    np.testing.assert_array_equal(np.signbit(found), np.signbit(wanted))


def test_every_float16_is_widened_exactly():
    halves = np.arange(2**16, dtype="uint16").view("float16")
    assert_same_bits(cast(halves, "float32"), halves.astype("float32"))


def test_float16_rounds_to_even_on_both_sides_of_every_tie():
    halves = np.arange(0x7C00, dtype="uint16").view("float16").astype("float32")
    ties = (halves + np.append(halves[1:], np.float32(2**16))) / 2
    near = [np.nextafter(ties, np.float32(towards)) for towards in (0, np.inf)]
    values = np.concatenate([halves, ties, *near, np.float32([1e-45, 3e38, np.inf, np.nan])])
    values = np.concatenate([values, -values])
    with np.errstate(over="ignore"):
        assert_same_bits(cast(values, "float16"), values.astype("float16"))


@pytest.mark.parametrize(("source", "target"), list(permutations(DTYPES, 2)), ids=str)
def test_every_pair_of_dtypes(source, target):
    numbers = [0, 0.5, 1, 1.5, 126.9, 127, 200, 255, 300.7, 2049, 60_000, 2**24 + 1, 2**31 - 200]
    with np.errstate(all="ignore"):
        values = np.array([*numbers, *(-x for x in numbers)] * 3).astype(source)
        values = values[np.isfinite(values)]
        assert_same_bits(cast(values, target), values.astype(target))
    symbol = mx.sym.Cast(mx.sym.var("x"), dtype=target)
    (step,) = symbol.bind(mx.cpu(), {"x": mx.nd.array(values, dtype=source)}).plan().steps
    assert (step.library == "numpy") == (source == "float64" and target == "float16")
