"""The packed weights of our int8 kernels. Each gets a weight of shape (filter, channel, ...).

A column holds as many filters as a vector has lanes, and starts with two vectors of int32. Then
come the vectors of weights, with four bytes for each filter.
"""

from __future__ import annotations

import numpy as np

from addback.core._native import lanes
from addback.core.types import FLOAT32, Array
from addback.ops.definitions.quantized.rounding import PAIR_LIMIT

HEADER = 2

# Winograd's G for each size of tile, times what makes it whole: ops/native/src/integer_winograd.cpp
# divides that out. The last row of the largest is halved, so that its products fit 16 bits.
_G = {
    2: [(2, 0, 0), (1, 1, 1), (1, -1, 1), (0, 0, 2)],
    3: [(3, 0, 0), (-3, -3, -3), (-1, 1, -1), (1, 2, 4), (0, 0, 6)],
    4: [(6, 0, 0), (-4, -4, -4), (-4, 4, -4), (1, 2, 4), (1, -2, 4), (0, 0, 12)],
}


def packed_size(groups: int, filters: int, steps: int) -> int:
    """In int32, for so many `filters` in each group, and `steps` vectors of weights in a column."""
    return groups * -(-filters // lanes) * (HEADER + steps) * lanes


def for_direct(groups: int, run: int, is_signed: bool, weight: Array) -> Array:
    """`run` weights meet bytes that lie side by side, and are padded to a multiple of four.

    The header has what the sums start from, since the kernel adds 128 to signed data, and whether
    a filter of the column has two neighbours that could saturate 16 bits.
    """
    runs = np.moveaxis(weight, 1, -1).reshape(len(weight), -1, run)
    rows = np.pad(runs, ((0, 0), (0, 0), (0, -run % 4))).reshape(len(weight), -1)
    pairs = rows[:, ::2].astype(np.int16) + rows[:, 1::2]
    start = -128 * is_signed * pairs.sum(1, dtype=np.int32)
    columns = _in_columns(groups, start, abs(pairs).max(1) > PAIR_LIMIT, rows)
    columns[:, 1] = columns[:, 1].max(1, keepdims=True)
    return columns


def for_winograd(tile: int, is_signed: bool, weight: Array) -> Array:
    """As int16, by position and then channel. The header has the middle of each filter's sums."""
    filters, channels = weight.shape[:2]
    taps = weight.reshape(filters, channels, 3, 3).transpose(2, 3, 0, 1).astype(np.int16, order="C")
    side = len(_G[tile])
    rows = np.zeros((filters, side, side, channels + channels % 2), np.int16)
    for i, down in enumerate(_G[tile]):
        line = _combined(down, taps)
        for j, across in enumerate(_G[tile]):
            rows[:, i, j, :channels] = _combined(across, line)
    middle = 128 * (not is_signed) * taps.sum((0, 1, 3), dtype=np.int32)
    return _in_columns(1, middle, np.zeros(filters), rows.reshape(filters, -1))


def for_depthwise(weight: Array) -> Array:
    """As float32, with the taps of one vector of channels after another.

    The last vector ends with the channels, unless they do not fill one.
    """
    taps = np.pad(weight.reshape(len(weight), -1), ((0, max(lanes - len(weight), 0)), (0, 0)))
    firsts = np.minimum(np.arange(0, len(taps), lanes), len(taps) - lanes)
    return taps[firsts[:, None] + np.arange(lanes)].swapaxes(1, 2).astype(FLOAT32)


def _combined(factors: tuple[int, int, int], terms: Array) -> Array:
    total: Array = sum(factor * term for factor, term in zip(factors, terms) if factor)  # type: ignore[assignment]
    return total


def _in_columns(groups: int, first: Array, second: Array, rows: Array) -> Array:
    header = np.stack([first, second], 1).astype(np.int32)
    words = np.concatenate([header, np.ascontiguousarray(rows).view(np.int32)], 1)
    words = words.reshape(groups, -1, words.shape[1])
    words = np.pad(words, ((0, 0), (0, -words.shape[1] % lanes), (0, 0)))
    return words.reshape(-1, lanes, words.shape[2]).swapaxes(1, 2)
