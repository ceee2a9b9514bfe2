"""The arithmetic that the detection operators share.

Boxes have their four coordinates on the first axis here, so that each is contiguous. They are
corners (x1, y1, x2, y2) or centres (x, y, width, height).
"""

from __future__ import annotations

from typing import Any

import numpy as np

from addback.core.types import Array

_BLOCK = 128  # boxes whose suppression is settled at once
_CHUNK = 4096  # boxes that a block is compared with at once, which bounds the memory


def coordinates_first(boxes: Array) -> Array:
    return np.ascontiguousarray(np.moveaxis(boxes, -1, 0))


def to_corners(centres: Array) -> Array:
    return np.concatenate([centres[:2] - centres[2:] / 2, centres[:2] + centres[2:] / 2])


def to_centres(corners: Array) -> Array:
    return np.concatenate([(corners[:2] + corners[2:]) / 2, corners[2:] - corners[:2]])


def encode(centres: Array, anchors: Array) -> Array:
    """The offsets that `decode` turns into these boxes."""
    shifts = (centres[:2] - anchors[:2]) / anchors[2:]
    return np.concatenate([shifts, np.log(centres[2:] / anchors[2:])])


def decode(offsets: Array, anchors: Array) -> Array:
    """The centres of `anchors`, also centres, after a relative shift and a logarithmic scaling."""
    middles = offsets[:2] * anchors[2:] + anchors[:2]
    return np.concatenate([middles, np.exp(offsets[2:]) * anchors[2:]])


def overlap(lhs: Array, rhs: Array) -> Any:
    """Intersection over union of corners, which broadcast. It is 0 without any intersection."""
    sides = np.maximum(np.minimum(lhs[2:], rhs[2:]) - np.maximum(lhs[:2], rhs[:2]), 0)
    shared = sides[0] * sides[1]
    return np.where(shared == 0, 0, shared / (_area(lhs) + _area(rhs) - shared))


def _area(corners: Array) -> Any:
    return (corners[2] - corners[0]) * (corners[3] - corners[1])


def best_first(scores: Array, limit: int) -> Array:
    """The positions of the `limit` highest scores (all, unless it is positive), ties in order."""
    keys = -scores
    if not 0 < limit < len(keys):
        return np.argsort(keys, kind="stable")
    candidates = np.flatnonzero(~(keys > np.partition(keys, limit - 1)[limit - 1]))
    return candidates[np.argsort(keys[candidates], kind="stable")[:limit]]


def survivors(
    corners: Array, threshold: Any, classes: Array | None = None, limit: int | None = None
) -> Array:
    """The first `limit` boxes that no earlier survivor of their class overlaps too much."""
    count = corners.shape[1]
    if classes is not None and count > _CHUNK:
        order = np.argsort(classes, kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(classes[order])) + 1)
        found = [group[survivors(corners.take(group, 1), threshold)] for group in groups]
        return np.sort(np.concatenate(found))[:limit]

    def clashes(some: Array, others: Array) -> tuple[Array, Array]:
        """The positions in both lists of the pairs that overlap too much."""
        lhs, rhs = corners.take(some, 1), corners.take(others, 1)
        may_clash = np.ones((len(some), len(others)), bool)
        if classes is not None:
            may_clash &= classes[some, None] == classes[others]
        # Comparisons are much cheaper than overlaps, and most pairs do not even touch.
        for axis in (0, 1) if threshold >= 0 else ():
            may_clash &= lhs[axis, :, None] < rhs[axis + 2]
            may_clash &= lhs[axis + 2, :, None] > rhs[axis]
        i, j = np.divmod(np.flatnonzero(may_clash), len(others))
        is_clash = overlap(lhs.take(i, 1), rhs.take(j, 1)) > threshold
        return i[is_clash], j[is_clash]

    kept = np.zeros(0, np.intp)
    for start in range(0, count, _BLOCK):
        block = np.arange(start, min(start + _BLOCK, count))
        for first in range(0, len(kept), _CHUNK):
            block = np.delete(block, clashes(block, kept[first : first + _CHUNK])[0])
        kept = np.concatenate([kept, block[_unsuppressed(len(block), *clashes(block, block))]])
        if limit is not None and len(kept) >= limit:
            break
    return kept[:limit]


def _unsuppressed(count: int, earlier: Array, later: Array) -> Array:
    spares = np.ones((count, count), bool)
    spares[earlier, later] = earlier >= later
    is_kept = np.ones(count, bool)
    for box in np.flatnonzero(~spares.all(1)).tolist():
        if is_kept[box]:
            is_kept &= spares[box]
    return is_kept


def greedy_matches(
    scores: Array, threshold: float, limit: int | None = None
) -> tuple[Array, Array]:
    """Each row's column and each column's row, or -1, pairing the best score that is left."""
    columns, rows = np.full(scores.shape[0], -1), np.full(scores.shape[1], -1)
    left = np.where(scores > threshold, scores, -np.inf)
    for _ in range(min(scores.shape))[:limit]:
        row, column = np.unravel_index(left.argmax(), left.shape)
        if left[row, column] == -np.inf:
            break
        columns[row], rows[column] = column, row
        left[row] = left[:, column] = -np.inf
    return columns, rows
