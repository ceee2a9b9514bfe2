"""The anchors, training targets and detections of single-shot detectors (SSD)."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import Array, Shape
from addback.ops.definitions.vision import box_geometry as geometry
from addback.ops.definitions.vision.planes import check_images
from addback.ops.operator import Op
from addback.ops.registry import register

MIN_OVERLAP = 1e-6  # for an object to claim its best anchor


def _check_variances(variances: tuple[float, ...]) -> None:
    if len(variances) != 4:
        raise MXNetError(f"variances is {variances}, expected 4 numbers")


@register("_contrib_MultiBoxPrior")
class MultiBoxPrior(Op):
    """The corners of anchor boxes around each pixel, as fractions of the image: (1, boxes, 4).

    A pixel has a box for each of `sizes` with the first ratio, and then for each further one of
    `ratios` with the first size. For data of H x W pixels,

    width = size * sqrt(ratio) * H / W,  height = size / sqrt(ratio)

    The centre (y, x) is (pixel + offsets) * steps, where steps that are not positive mean
    (1/H, 1/W). `clip` keeps the corners within 0 and 1.
    """

    floats_only = True
    shape_only = ("data",)
    differentiable = False

    sizes: tuple[float, ...] = (1.0,)
    ratios: tuple[float, ...] = (1.0,)
    clip: bool = False
    steps: tuple[float, ...] = (-1.0, -1.0)
    offsets: tuple[float, ...] = (0.5, 0.5)

    def validate(self) -> None:
        if not self.sizes:
            raise MXNetError("sizes is empty, expected at least one")
        if not min(self.ratios, default=0) > 0:
            raise MXNetError(f"ratios is {self.ratios}, expected positive numbers")
        if len(self.steps) != 2 or (self.steps[0] > 0) != (self.steps[1] > 0):
            raise MXNetError(f"steps is {self.steps}, expected (y, x), both positive or neither")
        if len(self.offsets) != 2 or not all(0 <= offset <= 1 for offset in self.offsets):
            raise MXNetError(f"offsets is {self.offsets}, expected (y, x) between 0 and 1")

    def infer_shape(self, data: Shape) -> Shape:
        check_images("data", data)
        return (1, data[2] * data[3] * (len(self.sizes) + len(self.ratios) - 1), 4)

    def reference(self, data: Array) -> Any:
        height, width = data.shape[2:]
        steps = self.steps if self.steps[0] > 0 else (1 / height, 1 / width)
        sizes = np.array(self.sizes + self.sizes[:1] * (len(self.ratios) - 1))
        roots = np.sqrt(self.ratios[:1] * len(self.sizes) + self.ratios[1:])
        halves = np.stack([sizes * roots * height / width, sizes / roots], 1) / 2
        reach = np.concatenate([-halves, halves], 1).ravel()
        is_x = np.arange(reach.size) % 2 == 0
        by_row = (np.arange(height)[:, None, None] + self.offsets[0]) * steps[0] * ~is_x
        by_column = (np.arange(width)[:, None] + self.offsets[1]) * steps[1] * is_x
        corners = by_row + (by_column + reach)
        return corners.clip(0, 1) if self.clip else corners


@register("_contrib_MultiBoxDetection")
class MultiBoxDetection(Op):
    """Detections as (batch, anchors, 6) rows of (class, score, x1, y1, x2, y2).

    `cls_prob` is (batch, classes, anchors), where class 0 is the background, which the output's
    classes do not count. `loc_pred` is (batch, anchors * 4): offsets, which are multiplied by
    `variances` and applied to the corners in `anchor` as in `box_decode`.

    Anchors whose best class scores at least `threshold` come first, best first, and the other rows
    are -1. A row's class becomes -1 if it is not among the `nms_topk` best, or if a better one of
    its class (of any with `force_suppress`) overlaps it by `nms_threshold` or more. An
    `nms_threshold` outside (0, 1] turns off sorting and suppression. Gradients are zero.
    Class 0 is the background: as in MXNet, `background_id` has no effect.
    """

    inputs = ("cls_prob", "loc_pred", "anchor")
    floats_only = True
    differentiable = False

    clip: bool = True
    threshold: float = 0.01
    background_id: int = 0
    nms_threshold: float = 0.5
    force_suppress: bool = False
    variances: tuple[float, ...] = (0.1, 0.1, 0.2, 0.2)
    nms_topk: int = -1

    def validate(self) -> None:
        _check_variances(self.variances)

    def parameter_shapes(self, cls_prob: Shape) -> Mapping[str, Shape]:
        if len(cls_prob) != 3 or cls_prob[1] < 2:
            raise MXNetError(
                f"cls_prob has shape {cls_prob}, expected (batch, classes, anchors) "
                "with a class besides the background"
            )
        return {"loc_pred": (cls_prob[0], cls_prob[2] * 4), "anchor": (1, cls_prob[2], 4)}

    def infer_shape(self, cls_prob: Shape, *others: Shape) -> Shape:
        return (cls_prob[0], cls_prob[2], 6)

    def reference(self, cls_prob: Array, loc_pred: Array, anchor: Array) -> Any:
        output = np.full(self.infer_shape(cls_prob.shape), -1, cls_prob.dtype)
        variances = np.array(self.variances, cls_prob.dtype)[:, None]
        anchors = geometry.to_centres(geometry.coordinates_first(anchor[0]))
        for classes, offsets, result in zip(cls_prob[:, 1:], loc_pred, output):
            scores = np.fmax.reduce(classes, 0)
            valid = np.flatnonzero(scores >= self.threshold)
            moves = geometry.coordinates_first(offsets.reshape(-1, 4)[valid]) * variances
            corners = geometry.to_corners(geometry.decode(moves, anchors.take(valid, 1)))
            rows = result[: len(valid)]
            rows[:, 0], rows[:, 1] = (classes == scores).argmax(0)[valid], scores[valid]
            rows[:, 2:] = (corners.clip(0, 1) if self.clip else corners).T
            if 0 < self.nms_threshold <= 1:
                self._suppress(rows)
        return output

    def _suppress(self, rows: Array) -> None:
        best = rows[geometry.best_first(rows[:, 1], self.nms_topk)]
        just_below = np.nextafter(*np.array([self.nms_threshold, 0], rows.dtype))
        classes = None if self.force_suppress else best[:, 0].copy()
        kept = geometry.survivors(geometry.coordinates_first(best[:, 2:]), just_below, classes)
        rows[: len(best)] = best
        rows[:, 0] = -1
        rows[kept, 0] = best[kept, 0]


@register("_contrib_MultiBoxTarget")
class MultiBoxTarget(Op):
    """Training targets for (1, anchors, 4) corners: offsets, their mask, and classes.

    `label` is (batch, objects, 5 or more): rows of (class, x1, y1, x2, y2), up to the first class
    of -1. Each object claims its best free anchor, and any other anchor takes its best object if
    they overlap by more than a positive `overlap_threshold`. Such an anchor gets the object's class
    plus 1, and the offsets of `box_encode` divided by `variances`. The others get class 0.

    With a positive `negative_mining_ratio`, only that many for each matched anchor, and at least
    `minimum_negative_samples`, get class 0: of those that overlap by less than
    `negative_mining_thresh`, the ones that `cls_pred` (batch, classes, anchors) least takes for
    background. The rest get `ignore_label`, as does an image without objects. Gradients are zero.
    """

    inputs = ("anchor", "label", "cls_pred")
    outputs = ("loc_target", "loc_mask", "cls_target")
    floats_only = True
    differentiable = False

    overlap_threshold: float = 0.5
    ignore_label: float = -1.0
    negative_mining_ratio: float = -1.0
    negative_mining_thresh: float = 0.5
    minimum_negative_samples: int = 0
    variances: tuple[float, ...] = (0.1, 0.1, 0.2, 0.2)

    def validate(self) -> None:
        _check_variances(self.variances)
        if self.negative_mining_ratio > 0 and not self.negative_mining_thresh > 0:
            raise MXNetError(
                f"negative_mining_thresh is {self.negative_mining_thresh}, expected more than 0"
            )

    def infer_shape(self, anchor: Shape, label: Shape, cls_pred: Shape) -> list[Shape]:
        if len(anchor) != 3 or anchor[::2] != (1, 4):
            raise MXNetError(f"anchor has shape {anchor}, expected (1, anchors, 4)")
        if len(label) != 3 or label[2] < 5:
            raise MXNetError(f"label has shape {label}, expected (batch, objects, 5 or more)")
        batch, count = label[0], anchor[1]
        if len(cls_pred) != 3 or cls_pred[::2] != (batch, count) or not cls_pred[1]:
            raise MXNetError(f"cls_pred has shape {cls_pred}, expected ({batch}, classes, {count})")
        return [(batch, count * 4), (batch, count * 4), (batch, count)]

    def reference(self, anchor: Array, label: Array, cls_pred: Array) -> Any:
        anchors = geometry.coordinates_first(anchor[0])
        offsets, masks = np.zeros((2, len(label), *anchor.shape[1:]), anchor.dtype)
        classes = np.full(offsets.shape[:2], self.ignore_label, anchor.dtype)
        for n, rows in enumerate(label):
            objects = rows[np.logical_and.accumulate(rows[:, 0] != -1)]
            if not len(objects):
                continue
            boxes = geometry.coordinates_first(objects[:, 1:5])
            overlaps = geometry.overlap(anchors[:, None], boxes[:, :, None])
            matches, best = geometry.greedy_matches(overlaps.T, MIN_OVERLAP)[0], overlaps.max(0)
            if self.overlap_threshold > 0:
                is_close = (matches < 0) & (best > self.overlap_threshold)
                matches[is_close] = overlaps[:, is_close].argmax(0)
            found = np.flatnonzero(matches >= 0)
            pair = boxes[:, matches[found]], anchors[:, found]
            offsets[n, found] = geometry.encode(*map(geometry.to_centres, pair)).T / self.variances
            masks[n, found] = 1
            classes[n, found] = objects[matches[found], 0] + 1
            classes[n, self._negatives(matches < 0, best, cls_pred[n])] = 0
        return offsets, masks, classes

    def _negatives(self, is_free: Array, overlaps: Array, logits: Array) -> Array:
        if not self.negative_mining_ratio > 0:
            return np.flatnonzero(is_free)
        share = np.float32(np.count_nonzero(~is_free)) * np.float32(self.negative_mining_ratio)
        count = max(int(min(len(is_free), float(share))), self.minimum_negative_samples)
        candidates = np.flatnonzero(is_free & (overlaps < self.negative_mining_thresh))
        powers = np.exp(logits - logits.max(0))
        background = (powers[0] / powers.sum(0))[candidates]
        return candidates[geometry.best_first(-background, count)[:count]]
