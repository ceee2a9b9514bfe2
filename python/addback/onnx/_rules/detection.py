"""Boxes and regions of interest."""

from __future__ import annotations

from typing import Any

import numpy as np

from addback.onnx._builder import INT64, Builder, Refused, Tensor, integers, only, rule


def _corners(g: Builder, like: Tensor, centres: str, sizes: str) -> list[str]:
    halves = g("Mul", sizes, like.scalar(0.5))
    return [g("Sub", centres, halves), g("Add", centres, halves)]


@rule("_contrib_box_decode")
def box_decode(g: Builder, op: Any, x: Tensor, anchors: Tensor) -> str:
    centres, sizes = g.several(2, "Split", anchors, axis=-1)
    if op.format == "corner":
        sizes = g("Sub", sizes, centres)
        centres = g("Add", centres, g("Mul", sizes, x.scalar(0.5)))
    offsets = g("Mul", x, x.scalar([op.std0, op.std1, op.std2, op.std3]))
    shifts, growth = g.several(2, "Split", offsets, axis=-1)
    if op.clip > 0:
        growth = g("Min", growth, x.scalar(op.clip))
    centres = g("Add", centres, g("Mul", shifts, sizes))
    return g("Concat", *_corners(g, x, centres, g("Mul", sizes, g("Exp", growth))), axis=-1)


@rule("_contrib_box_nms")
def box_nms(g: Builder, op: Any, x: Tensor) -> str:
    if op.topk == 0:
        return x.name
    only(op, out_format=[op.in_format])
    if not 0 <= op.overlap_thresh <= 1:
        raise Refused(f"with overlap_thresh={op.overlap_thresh}")
    total, zero = g.vector(g.size(x, -2)), np.zeros((), np.float32)
    count = total if op.topk < 0 else g("Min", total, integers([op.topk]))

    def field(rows: str, index: int) -> str:
        return g("Gather", rows, integers(index), axis=2)

    def best(rows: str, scores: str) -> tuple[str, str]:
        top, order = g.several(2, "TopK", scores, count)
        return top, g("GatherND", rows, g.unsqueeze(order, 2), batch_dims=1)

    rows = g.reshape(x, -1, total, x.fixed(-1))
    scores, lowest = field(rows, op.score_index), x.scalar(-np.inf)
    valid = g("Greater", scores, x.scalar(op.valid_thresh))
    if op.id_index >= 0:
        classes = g.cast(field(rows, op.id_index), INT64)
        valid = g("And", valid, g("Not", g("Equal", classes, integers(op.background_id))))
    scores, rows = best(rows, g("Where", valid, scores, lowest))

    # Ranks stand in for the scores, so that ties keep their order. 0 marks what is no candidate.
    ranks = g.cast(g("Sub", count, g.positions(count)), np.float32)
    ranks = g("Where", g("Greater", scores, lowest), ranks, zero)
    by_class = g.unsqueeze(ranks, 1)
    if op.id_index >= 0 and not op.force_suppress:
        classes = g.cast(field(rows, op.id_index), INT64)
        is_of_class = g("Equal", g.unsqueeze(classes, 1), g.unsqueeze(g("Unique", classes), 1))
        by_class = g("Where", is_of_class, by_class, zero)
    low, high = (g.slice(rows, 2, op.coord_start + i, op.coord_start + i + 2) for i in (0, 2))
    if op.in_format == "center":
        low, high = _corners(g, x, low, high)
    # A box that is inside out overlaps nothing, where ONNX would turn it around.
    boxes = g.cast(g("Concat", low, g("Max", low, high), axis=2), np.float32)
    overlap = np.array(op.overlap_thresh, np.float32)
    chosen = g("NonMaxSuppression", boxes, by_class, count, overlap, zero)
    places = g("Gather", chosen, integers([0, 2]), axis=1)
    kept = g("ScatterND", g("Mul", ranks, zero), places, g("GatherND", ranks, places))

    kept, rows = best(rows, kept)
    rows = g("Where", g.unsqueeze(g("Greater", kept, zero), 2), rows, x.scalar(-1))
    rows = g("Pad", rows, g.vector(0, 0, 0, 0, g("Sub", total, count), 0), x.scalar(-1))
    return g.reshape(rows, *g.sizes(x))


@rule("_contrib_ROIAlign")
def roi_align(g: Builder, op: Any, x: Tensor, rois: Tensor) -> str:
    only(op, position_sensitive=[False])
    images = g.cast(g("Gather", rois, integers(0), axis=1), INT64)
    pooled = g(
        "RoiAlign",
        x,
        g.slice(rois, 1, 1, 5),
        g("Max", images, integers(0)),
        output_height=op.pooled_size[0],
        output_width=op.pooled_size[1],
        sampling_ratio=max(op.sample_ratio, 0),
        spatial_scale=float(op.spatial_scale),
        coordinate_transformation_mode="half_pixel" if op.aligned else "output_half_pixel",
    )
    # A region of a negative image is padding.
    return g("Where", g.along(g("Less", images, integers(0)), 0, 4), x.scalar(0), pooled)
