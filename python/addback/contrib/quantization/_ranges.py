"""The range in which to quantize a value, from what was seen of it. Memory does not grow."""

from __future__ import annotations

import math
from collections.abc import Collection
from typing import Any

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import Array
from addback.ndarray.array import NDArray
from addback.ops.definitions.quantized.calibration import divergences

Range = tuple[float, float]

_BINS = 1 << 12
_CACHED = 1 << 16  # values that are counted at a time
_THRESHOLDS = 256  # that are tried


class Seen:
    """The extremes of a value, and with `counts` a histogram of its magnitudes."""

    def __init__(self, name: str, counts: bool) -> None:
        self.name, self.low, self.high = name, math.inf, -math.inf
        self._counts = np.zeros(_BINS, np.int64) if counts else None
        # The bins end at this power of 2, so that they merge exactly when larger values come.
        self._exponent = -100

    def add(self, array: NDArray) -> None:
        if not (values := array.asnumpy().ravel()).size:
            return
        low, high = float(values.min()), float(values.max())
        if not math.isfinite(high - low):
            raise MXNetError(f"cannot calibrate: {self.name!r} holds NaN or an infinity")
        self.low, self.high = min(self.low, low), max(self.high, high)
        if self._counts is not None and (limit := max(-low, high)):
            self._counts = self._widened(self._counts, math.frexp(limit)[1])
            scale = np.float32(math.ldexp(_BINS, -self._exponent))
            for part in np.split(values, range(_CACHED, values.size, _CACHED)):
                self._counts += np.bincount((abs(part) * scale).astype(np.intp), minlength=_BINS)
                # Zeros are exact in any range, and after a ReLU they would outweigh all else.
                self._counts[0] -= np.count_nonzero(part == 0)

    def _widened(self, counts: Array, exponent: int) -> Array:
        if exponent <= self._exponent:
            return counts
        merged = counts.reshape(-1, min(2 ** (exponent - self._exponent), _BINS)).sum(1)
        self._exponent = exponent
        return np.pad(merged, (0, _BINS - len(merged)))

    def extremes(self) -> Range | None:
        return (self.low, self.high) if self.low <= self.high else None

    def least_divergent(self, is_unsigned: bool) -> Range | None:
        """The extremes, clipped where that loses the least information."""
        if self._counts is None or not self._counts.any():
            return self.extremes()
        counts = np.trim_zeros(self._counts, "b")
        levels = 255 if is_unsigned and self.low >= 0 else 127
        if len(counts) <= levels:
            return self.extremes()
        stops = np.linspace(levels, len(counts), _THRESHOLDS).astype(np.intp)[:, None]
        found = divergences(counts, stops * np.arange(levels + 1) // levels)
        # The divergence counts clipped values but not how far they move, and so would cut off the
        # rare large ones that decide a result. So clipping may add no more squared error than
        # rounding does, and both together no more than in the whole range.
        clipping = np.maximum(np.arange(len(counts)) + 0.5 - stops, 0) ** 2 @ counts
        rounding = counts.sum() * (stops[:, 0] / levels) ** 2 / 12
        is_safe = clipping <= np.minimum(rounding, rounding[-1] - rounding)
        best = np.where(is_safe, found, np.inf).argmin()
        limit = math.ldexp(stops[best, 0] / _BINS, self._exponent)
        return min(max(self.low, -limit), limit), max(min(self.high, limit), -limit)


class Collector:
    """Gathers the ranges of the values in `names`. Give `collect` to `set_monitor_callback`."""

    def __init__(self, names: Collection[str], counts: bool) -> None:
        self.counts = counts
        self.seen = {name: Seen(name, counts) for name in names}
        self.min_max_dict: dict[str, Any] = {}

    def collect(self, name: str | bytes, arr: NDArray) -> None:
        name = name.decode() if isinstance(name, bytes) else name
        if seen := self.seen.get(name):
            seen.add(arr)
            if found := seen.extremes():
                self.min_max_dict[name] = found
