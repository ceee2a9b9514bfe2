"""The region proposals of two-stage detectors (Faster R-CNN)."""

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


@register("_contrib_MultiProposal")
class MultiProposal(Op):
    """`rpn_post_nms_top_n` regions of each image, as rows of (image, x1, y1, x2, y2).

    Every `feature_stride` pixels there are A anchors, one for each of `ratios` and `scales`.
    `cls_prob` is (batch, 2*A, height, width), with the anchors' scores in its second half.
    `bbox_pred` is (batch, 4*A, height, width): offsets as in `box_decode`, or with `iou_loss`
    what to add to the corners. A row of `im_info` is an image's (height, width, scale).

    Boxes are clipped to the image. Those of anchors beyond it, or with a side below
    `rpn_min_size` * scale, score -1. The `rpn_pre_nms_top_n` best go through non-maximum
    suppression at `threshold`, and the survivors repeat if there are too few. `output_score` adds
    their scores as an output. Gradients are zero.
    """

    inputs = ("cls_prob", "bbox_pred", "im_info")
    outputs = ("output", "score")
    floats_only = True
    differentiable = False

    rpn_pre_nms_top_n: int = 6000
    rpn_post_nms_top_n: int = 300
    threshold: float = 0.7
    rpn_min_size: int = 16
    scales: tuple[float, ...] = (4.0, 8.0, 16.0, 32.0)
    ratios: tuple[float, ...] = (0.5, 1.0, 2.0)
    feature_stride: int = 16
    output_score: bool = False
    iou_loss: bool = False

    def validate(self) -> None:
        for name in ("rpn_post_nms_top_n", "feature_stride", "scales", "ratios"):
            values = np.array(getattr(self, name))
            if not (values.size and (values > 0).all()):
                raise MXNetError(f"{name} is {getattr(self, name)}, but must be positive")

    def output_names(self) -> tuple[str, ...]:
        return self.outputs if self.output_score else self.outputs[:1]

    def parameter_shapes(self, cls_prob: Shape) -> Mapping[str, Shape]:
        check_images("cls_prob", cls_prob)
        batch, channels, *size = cls_prob
        if channels != (expected := 2 * len(self.scales) * len(self.ratios)):
            raise MXNetError(
                f"cls_prob has {channels} channels, expected {expected} for these scales and ratios"
            )
        return {"bbox_pred": (batch, 2 * channels, *size), "im_info": (batch, 3)}

    def infer_shape(self, cls_prob: Shape, *others: Shape) -> list[Shape]:
        rows = cls_prob[0] * self.rpn_post_nms_top_n
        shapes: list[Shape] = [(rows, 5), (rows, 1)]
        return shapes[: len(self.output_names())]

    def reference(self, cls_prob: Array, bbox_pred: Array, im_info: Array) -> Any:
        anchors = self._anchors(*cls_prob.shape[2:]).astype(cls_prob.dtype)
        count = self.rpn_post_nms_top_n
        rows = np.empty((len(cls_prob), count, 6), cls_prob.dtype)
        for n, result in enumerate(rows):
            corners, scores = self._candidates(anchors, cls_prob[n], bbox_pred[n], im_info[n])
            order = geometry.best_first(scores, self.rpn_pre_nms_top_n)
            edges = corners.take(order, 1)
            edges[2:] += 1  # the last pixel is inside the box
            kept = np.resize(order[geometry.survivors(edges, self.threshold, limit=count)], count)
            result[:, 0], result[:, 1:5], result[:, 5] = n, corners[:, kept].T, scores[kept]
        return [rows[..., :5], rows[..., 5]][: len(self.output_names())]

    def _anchors(self, height: int, width: int) -> Array:
        """Their centres, as (4, height, width, anchor)."""
        stride, ratios = self.feature_stride, np.array(self.ratios, np.float32)
        widths = np.floor(np.sqrt(np.floor(stride**2 / ratios)) + 0.5)
        heights = np.floor(widths * ratios + 0.5)
        y, x = np.indices((height, width))[..., None] * stride + (stride - 1) / 2
        sides = (np.outer(side, self.scales).ravel() for side in (widths, heights))
        return np.stack(np.broadcast_arrays(x, y, *sides))

    def _candidates(
        self, anchors: Array, cls_prob: Array, bbox_pred: Array, im_info: Array
    ) -> tuple[Array, Array]:
        """The first and last pixels of every anchor's box in one image, and its score."""
        if not (np.isfinite(im_info).all() and im_info[:2].min() >= 1):
            raise MXNetError(f"im_info holds {im_info.tolist()}, expected (height, width, scale)")
        offsets = bbox_pred.reshape(-1, 4, *bbox_pred.shape[1:]).transpose(1, 2, 3, 0)
        centres = anchors.copy() if self.iou_loss else geometry.decode(offsets, anchors)
        centres[2:] -= 1
        corners = geometry.to_corners(centres) + (offsets if self.iou_loss else 0)
        corners = corners.reshape(4, -1).clip(0, im_info[[1, 0, 1, 0], None] - 1)

        scores = cls_prob[len(cls_prob) // 2 :].transpose(1, 2, 0).copy()
        rows, columns = (int(side / self.feature_stride) for side in im_info[:2])
        scores[rows:] = scores[:, columns:] = -1
        least = im_info[2:] * self.rpn_min_size
        is_small = (corners[2:] - corners[:2] + 1 < least).any(0)
        corners[:2, is_small] -= least / 2
        corners[2:, is_small] += least / 2
        return corners, np.where(is_small, -1, scores.ravel())


@register("_contrib_Proposal")
class Proposal(MultiProposal):
    """`MultiProposal` for a batch of one image."""

    def parameter_shapes(self, cls_prob: Shape) -> Mapping[str, Shape]:
        shapes = super().parameter_shapes(cls_prob)
        if cls_prob[0] != 1:
            raise MXNetError(f"cls_prob holds {cls_prob[0]} images; for several use MultiProposal")
        return shapes
