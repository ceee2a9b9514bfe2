"""oneDNN's layout tags, such as "nhwc" and "nChw8c", and where they put each element."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from addback.core._native import dnnl
from addback.core.errors import MXNetError
from addback.core.types import Shape

DEFAULT = "default"  # row-major, at any rank
_NAMED_AXES = "gnocidhw"  # in logical order
_GENERIC_AXES = "abcdefghijklmnopqrstuvwxyz"


class Level(NamedTuple):
    """One loop of the nest that walks memory in order. A blocked axis has several."""

    axis: int
    size: int


def channels_last(rank: int) -> str:
    return {3: "nwc", 4: "nhwc", 5: "ndhwc"}.get(rank, DEFAULT)


def describe(shape: Shape, tag: str) -> Any:
    """oneDNN's descriptor of float32 memory."""
    if tag == DEFAULT:
        return dnnl.Desc(shape or (1,), strides(shape or (1,), DEFAULT))
    letters = set(filter(str.isalpha, tag.lower()))
    axes = "".join(a for a in (_GENERIC_AXES if "a" in letters else _NAMED_AXES) if a in letters)
    if len(letters) == len(axes) == len(shape) > 0:
        generic = _GENERIC_AXES[: len(axes)]
        try:
            table = str.maketrans(axes + axes.upper(), generic + generic.upper())
            return dnnl.Desc(shape, tag.translate(table))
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


def offsets(shape: Shape, tag: str) -> list[int]:
    """For each index of each axis in turn, what it adds to an element's position."""
    tables = [np.zeros(size, np.int64) for size in shape]
    indices, step = [np.arange(size) for size in shape], 1
    for axis, size in reversed(levels(shape, tag)):
        indices[axis], within = np.divmod(indices[axis], size)
        tables[axis] += within * step
        step *= size
    return [offset for table in tables for offset in table.tolist()]
