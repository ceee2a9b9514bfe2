"""Dropout's masks. Each element follows from a key and its own number, by a hash.

So any thread can make any part, and backward can make it again. ops/native/src/dropout.cpp gives
the same bits.
"""

from __future__ import annotations

import math

import numpy as np

from addback.core.randomness import generator
from addback.core.types import Array, DType, Shape

KEY_DTYPE: DType = np.dtype(np.int64)
PERIOD = 2**32  # how many elements one key serves
_PIECE = 2**16  # elements that are hashed at once, in the cache
_ODD = np.array([0x9E3779B1, 0x85EBCA6B, 0xC2B2AE35], np.uint32)  # multipliers that mix well


def drawn_key() -> Array:
    """64 bits of the process's stream, in shape (1,)."""
    return np.asarray(generator().bit_generator.random_raw(1)).view(KEY_DTYPE)


def drawn_mask(p: float, shape: Shape, dtype: DType) -> Array:
    return mask_of(drawn_key(), p, shape, dtype)


def mask_of(key: Array, p: float, shape: Shape, dtype: DType) -> Array:
    """Each element is 0 with probability p, and else 1 / (1 - p)."""
    kept = np.empty(math.prod(shape), bool)
    for start in range(0, kept.size, _PIECE):
        piece, (turn, first) = kept[start : start + _PIECE], divmod(start, PERIOD)
        numbers = np.arange(piece.size, dtype=np.uint32) + np.uint32(first)
        piece[:] = _scrambled(numbers, key.item() + turn * PERIOD) >= np.uint32(threshold(p))
    return np.asarray(kept.reshape(shape) * dtype.type(scale(p)))


def threshold(p: float) -> int:
    """The least hash of an element that is kept."""
    return min(round(p * 2**32), 2**32 - 1)


def scale(p: float) -> float:
    return 1 / (1 - p) if p < 1 else 0


def _scrambled(x: Array, key: int) -> Array:
    high, low = map(np.uint32, divmod(key % 2**64, 2**32))
    x = x * _ODD[0] + low
    x = (x ^ x >> 16) * _ODD[1] ^ high
    x = (x ^ x >> 13) * _ODD[2]
    return np.asarray((x ^ x >> 16) * _ODD[0])
