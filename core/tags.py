"""oneDNN's layout tags, such as "nhwc" and "nChw8c", and where they put each element."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from addback.core._native import dnnl
from addback.core.errors import MXNetError
from addback.core.types import Array, Shape

DEFAULT = "default"  # row-major, at any rank
_NAMED_AXES = "gnocidhw"  # in logical order
_GENERIC_AXES = "abcdefghijklmnopqrstuvwxyz"


class Level(NamedTuple):
    """One loop of the nest that walks memory in order. A blocked axis has several."""

    axis: int
    size: int


def channels_last(rank: int) -> str:
    return {3: "nwc", 4: "nhwc", 5: "ndhwc"}.get(rank, DEFAULT)


def describe(shape: Shape, tag: str, dtype: str = "float32") -> Any:
    """oneDNN's descriptor of memory."""
    if tag == DEFAULT:
        return dnnl.Desc(shape or (1,), strides(shape or (1,), DEFAULT), dtype)
    letters = set(filter(str.isalpha, tag.lower()))
    axes = "".join(a for a in (_GENERIC_AXES if "a" in letters else _NAMED_AXES) if a in letters)
    if len(letters) == len(axes) == len(shape) > 0:
        generic = _GENERIC_AXES[: len(axes)]
        try:
            table = str.maketrans(axes + axes.upper(), generic + generic.upper())
            return dnnl.Desc(shape, tag.translate(table), dtype)
        except (ValueError, dnnl.Error):
            pass
    raise MXNetError(f"{tag!r} is not a oneDNN layout for an array of shape {shape}")


@lru_cache(maxsize=1024)
def levels(shape: Shape, tag: str) -> tuple[Level, ...]:
    """The loop nest, outermost first and simplified: equal for tags that give the same bytes."""
    nest = [Level(*level) for level in enumerate(shape)]
    if tag != DEFAULT:
        steps, sizes, axes = describe(shape, tag).blocking
        blocks = [Level(*level) for level in zip(axes, sizes)]
        for axis, size in blocks:
            nest[axis] = Level(axis, -(-nest[axis].size // size))
        nest = sorted(nest, key=lambda level: -steps[level.axis]) + blocks
    merged: list[Level] = []
    for axis, size in nest:
        if merged and merged[-1].axis == axis:
            merged[-1] = Level(axis, merged[-1].size * size)
        elif size != 1:
            merged.append(Level(axis, size))
    return tuple(merged)


def stored_size(shape: Shape, tag: str) -> int:
    """The number of elements in memory, padding included."""
    return math.prod(level.size for level in levels(shape, tag))


def is_blocked(shape: Shape, tag: str) -> bool:
    axes = [level.axis for level in levels(shape, tag)]
    return len(set(axes)) < len(axes) or stored_size(shape, tag) != math.prod(shape)


def strides(shape: Shape, tag: str) -> list[int]:
    """In elements, for a tag that is not blocked."""
    found, step = [1] * len(shape), 1
    for axis, size in reversed(list(enumerate(shape)) if tag == DEFAULT else levels(shape, tag)):
        found[axis], step = step, step * size
    return found


def _offsets(indices: Sequence[Array], shape: Shape, tag: str) -> list[Array]:
    """Given indices along each axis, what each adds to the position of an element in memory."""
    rest, step = list(indices), 1
    found = [np.zeros_like(along) for along in indices]
    for axis, size in reversed(levels(shape, tag)):
        rest[axis], within = np.divmod(rest[axis], size)
        found[axis] += within * step
        step *= size
    return found


def offsets_of(positions: Array, shape: Shape, tag: str) -> Array:
    """Where in memory the elements at these row-major positions lie."""
    return np.asarray(sum(_offsets(np.unravel_index(positions, shape), shape, tag)))


def offset_tables(ranges: Sequence[range], shape: Shape, tag: str) -> list[list[int]]:
    """For each index in the range of each axis, what it adds to an element's position."""
    indices = [np.arange(along.start, along.stop, along.step) for along in ranges]
    return [table.tolist() for table in _offsets(indices, shape, tag)]
