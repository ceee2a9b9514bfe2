"""Operators on bounding boxes."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import Array, DType, Shape
from addback.ops.definitions.vision import box_geometry as geometry
from addback.ops.operator import Op
from addback.ops.registry import register

Format = Literal["corner", "center"]


def _converted(boxes: Array, source: Format, target: Format) -> Array:
    """(..., 4) boxes as (4, ...), in the target format."""
    first = geometry.coordinates_first(boxes)
    if source == target:
        return first
    return geometry.to_corners(first) if target == "corner" else geometry.to_centres(first)


def _matrices(array: Array) -> Array:
    """With all but the last two axes as one."""
    return array.reshape(math.prod(array.shape[:-2]), *array.shape[-2:])


def _check_batch_of_boxes(name: str, shape: Shape) -> None:
    if len(shape) != 3 or shape[2] != 4:
        raise MXNetError(f"{name} has shape {shape}, expected (batch, boxes, 4)")


@register("_contrib_box_nms", "_contrib_box_non_maximum_suppression")
class BoxNMS(Op):
    """Non-maximum suppression of (..., boxes, fields) data.

    A box has its score in field `score_index`, four coordinates from `coord_start` on, and its
    class in `id_index` unless that is negative. The candidates are the `topk` best boxes whose
    score exceeds `valid_thresh` and whose class is not `background_id`. From the best down, each
    one that is left removes those that it overlaps (intersection over union) by more than
    `overlap_thresh`: those of its own class, or with `force_suppress` of any.

    The survivors come first, best first, and the other rows are -1. Gradients follow their boxes.
    A negative `topk` sets no limit, and 0 returns the data as it is. The formats are "corner"
    (x1, y1, x2, y2) and "center" (x, y, width, height).
    """

    outputs = ("output0",)
    hidden = ("sources",)
    floats_only = True

    overlap_thresh: float = 0.5
    valid_thresh: float = 0.0
    topk: int = -1
    coord_start: int = 2
    score_index: int = 1
    id_index: int = -1
    background_id: int = -1
    force_suppress: bool = False
    in_format: Format = "corner"
    out_format: Format = "corner"

    @property
    def coordinates(self) -> slice:
        return slice(self.coord_start, self.coord_start + 4)

    @property
    def converts(self) -> bool:
        return self.in_format != self.out_format and self.topk != 0

    def infer_shape(self, data: Shape) -> list[Shape]:
        if len(data) < 2:
            raise MXNetError(f"data has shape {data}, expected (..., boxes, fields)")
        fields = [self.score_index, *range(self.coord_start, self.coord_start + 4)]
        fields += [self.id_index] if self.id_index >= 0 else []
        if min(fields) < 0 or max(fields) >= data[-1] or len(set(fields)) < len(fields):
            raise MXNetError(
                f"score_index ({self.score_index}), id_index ({self.id_index}) and the 4 from "
                f"coord_start ({self.coord_start}) must be distinct fields of data {data}"
            )
        return [data, data[:-1]]

    def infer_dtype(self, data: DType) -> list[DType]:
        return [data, np.dtype(np.int64)]

    def reference(self, data: Array) -> Any:
        batch = _matrices(data)
        output, sources = np.full(batch.shape, -1, data.dtype), np.full(batch.shape[:2], -1)
        for boxes, result, source in zip(batch, output, sources):
            kept = self._survivors(boxes) if self.topk else np.arange(len(boxes))
            rows = boxes[kept]
            if self.converts:
                given = rows[:, self.coordinates]
                given[...] = _converted(given, self.in_format, self.out_format).T
            result[: len(kept)], source[: len(kept)] = rows, kept
        return output, sources

    def backward(self, grad: Array, sources: Array) -> Any:
        batch = _matrices(grad)
        result, sources = np.zeros(batch.shape, grad.dtype), sources.reshape(batch.shape[:2])
        image, row = np.nonzero(sources >= 0)
        rows = batch[image, row]
        if self.converts:
            jacobian = _converted(np.eye(4, dtype=grad.dtype), self.in_format, self.out_format)
            rows[:, self.coordinates] = rows[:, self.coordinates] @ jacobian
        result[image, sources[image, row]] = rows
        return result

    def _survivors(self, boxes: Array) -> Array:
        scores = boxes[:, self.score_index]
        valid = np.flatnonzero(scores > self.valid_thresh)
        if self.id_index >= 0:
            valid = valid[np.trunc(boxes[valid, self.id_index]) != self.background_id]
        order = valid[geometry.best_first(scores[valid], self.topk)]
        corners = _converted(boxes[order, self.coordinates], self.in_format, "corner")
        by_class = self.id_index >= 0 and not self.force_suppress
        classes = np.trunc(boxes[order, self.id_index]) if by_class else None
        return order[geometry.survivors(corners, self.overlap_thresh, classes)]


@register("_contrib_box_iou")
class BoxIoU(Op):
    """y[i..., j...] = the intersection over union of the boxes lhs[i...] and rhs[j...].

    `format` is "corner" (x1, y1, x2, y2) or "center" (x, y, width, height). Gradients are zero.
    """

    inputs = ("lhs", "rhs")
    floats_only = True
    differentiable = False

    format: Format = "corner"

    def infer_shape(self, lhs: Shape, rhs: Shape) -> Shape:
        for name, shape in ("lhs", lhs), ("rhs", rhs):
            if len(shape) < 2 or shape[-1] != 4:
                raise MXNetError(f"{name} has shape {shape}, expected (..., boxes, 4)")
        return lhs[:-1] + rhs[:-1]

    def reference(self, lhs: Array, rhs: Array) -> Any:
        left, right = (_converted(x.reshape(-1, 4), self.format, "corner") for x in (lhs, rhs))
        return geometry.overlap(left[:, :, None], right[:, None])


@register("_contrib_box_decode")
class BoxDecode(Op):
    """The corners of (1, boxes, 4) anchors, moved by (batch, boxes, 4) offsets.

    x = anchor_x + data[0] * std0 * anchor_width,  width = anchor_width * exp(data[2] * std2)

    and y and height likewise. A positive `clip` bounds the exponents. `format` is that of the
    anchors: "corner" (x1, y1, x2, y2) or "center" (x, y, width, height). Gradients are zero.
    """

    inputs = ("data", "anchors")
    floats_only = True
    differentiable = False

    std0: float = 1.0
    std1: float = 1.0
    std2: float = 1.0
    std3: float = 1.0
    clip: float = -1.0
    format: Format = "center"

    def parameter_shapes(self, data: Shape) -> Mapping[str, Shape]:
        _check_batch_of_boxes("data", data)
        return {"anchors": (1, *data[1:])}

    def reference(self, data: Array, anchors: Array) -> Any:
        stds = np.array([self.std0, self.std1, self.std2, self.std3], data.dtype)
        offsets = geometry.coordinates_first(data) * stds[:, None, None]
        if self.clip > 0:
            offsets[2:] = np.minimum(offsets[2:], self.clip)
        centres = geometry.decode(offsets, _converted(anchors, self.format, "center"))
        return np.stack(list(geometry.to_corners(centres)), -1)


@register("_contrib_box_encode")
class BoxEncode(Op):
    """The offsets from (batch, boxes, 4) anchors to their matches in `refs`, and a mask.

    target[0] = ((x - anchor_x) / anchor_width - means[0]) / stds[0]
    target[2] = (log(width / anchor_width) - means[2]) / stds[2]

    and 1 and 3 likewise. Boxes are corners. `matches` holds each anchor's position in `refs`.
    Both outputs are 0 unless the anchor's value in `samples` exceeds 0.5. Gradients are zero.
    """

    inputs = ("samples", "matches", "anchors", "refs", "means", "stds")
    outputs = ("output0", "output1")
    floats_only = True
    differentiable = False

    def parameter_shapes(self, samples: Shape) -> Mapping[str, Shape]:
        if len(samples) != 2:
            raise MXNetError(f"samples has shape {samples}, expected (batch, boxes)")
        return {"matches": samples, "anchors": (*samples, 4), "means": (4,), "stds": (4,)}

    def infer_shape(self, *shapes: Shape) -> Shape:
        anchors, refs = shapes[2:4]
        _check_batch_of_boxes("refs", refs)
        if refs[0] != anchors[0]:
            raise MXNetError(f"refs has shape {refs}, expected a batch of {anchors[0]}")
        return anchors

    def reference(
        self, samples: Array, matches: Array, anchors: Array, refs: Array, means: Array, stds: Array
    ) -> Any:
        is_used = samples > 0.5
        chosen = matches[is_used]
        if (stray := chosen[~((chosen >= 0) & (chosen < refs.shape[1]))]).size:
            raise MXNetError(f"matches holds {stray[0]}, but refs has {refs.shape[1]} boxes")
        pairs = refs[np.nonzero(is_used)[0], chosen.astype(np.intp)], anchors[is_used]
        offsets = geometry.encode(*(_converted(boxes, "corner", "center") for boxes in pairs))
        targets, masks = np.zeros((2, *anchors.shape), anchors.dtype)
        targets[is_used], masks[is_used] = (offsets.T - means) / stds, 1
        return targets, masks


@register("_contrib_bipartite_matching")
class BipartiteMatching(Op):
    """Pairs the rows and columns of (..., rows, columns) scores, taking the best that is left.

    The best is the highest above `threshold`, or with `is_ascend` the lowest below it. A positive
    `topk` limits the number of pairs. The outputs are each row's column and each column's row,
    or -1 for none. Gradients are zero.
    """

    outputs = ("output0", "output1")
    floats_only = True
    keeps_float16 = True
    differentiable = False

    is_ascend: bool = False
    threshold: float
    topk: int = -1

    def infer_shape(self, data: Shape) -> list[Shape]:
        if len(data) < 2:
            raise MXNetError(f"data has shape {data}, expected (..., rows, columns)")
        return [data[:-1], data[:-2] + data[-1:]]

    def reference(self, data: Array) -> Any:
        batch, sign = _matrices(data), -1 if self.is_ascend else 1
        if max(batch.shape[1:]) - 1 > 2 ** (np.finfo(data.dtype).nmant + 1):
            raise MXNetError(f"{data.dtype} cannot hold every position in shape {data.shape}")
        columns, rows = (np.empty((len(batch), size), data.dtype) for size in batch.shape[1:])
        limit = self.topk if self.topk > 0 else None
        for n, scores in enumerate(batch):
            found = geometry.greedy_matches(sign * scores, sign * self.threshold, limit)
            columns[n], rows[n] = found
        return columns, rows
