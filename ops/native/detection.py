"""The operators of detectors: ROIAlign, and the decoding and suppression of boxes."""

from __future__ import annotations

import math

from addback.core.spec import Spec
from addback.ops.definitions.shared.sums import SHORT_SUM
from addback.ops.definitions.vision.boxes import BoxDecode, BoxNMS
from addback.ops.definitions.vision.regions import MAX_SAMPLES, ROIAlign
from addback.ops.lowering.emit import native_step, writing_step
from addback.ops.lowering.kernel import Call, Kernel, kernel, require
from addback.ops.lowering.layouts import channels_last, plain
from addback.ops.native.weighted_sums import image_sizes


def _regions(op: ROIAlign, data: Spec, call: Call) -> dict[str, object]:
    require(not op.position_sensitive, "it is not position-sensitive")
    return {
        **image_sizes(data.shape),
        "regions": call.inputs[1].shape[0],
        "rows": op.pooled_size[0],
        "columns": op.pooled_size[1],
        "sample_ratio": op.sample_ratio,
        "max_samples": MAX_SAMPLES,
        "threads": call.threads,
        "scale": op.spatial_scale,
        "aligned": op.aligned,
    }


@kernel("native", ROIAlign)
def roi_align(op: ROIAlign, call: Call) -> Kernel:
    data, rois = channels_last(call.inputs[0]), plain(call.inputs[1])
    require(max(data.shape[2:]) <= 4 * SHORT_SUM, "a bin may be so long that it loses digits")
    emit = native_step("roi_align", _regions(op, data, call), ["data", "rois"], ["out"])
    return Kernel([data, rois], [channels_last(call.outputs[0])], emit, accumulates={0})


@kernel("native", ROIAlign, method="backward")
def roi_align_backward(op: ROIAlign, call: Call) -> Kernel:
    grad, rois = channels_last(call.inputs[0]), plain(call.inputs[1])
    data = channels_last(call.outputs[0])
    emit = native_step("roi_align_backward", _regions(op, data, call), ["grad", "rois"], ["out"])
    return Kernel([grad, rois], [data], emit, accumulates={0})


@kernel("native", BoxNMS, numbers=("sources",))
def box_nms(op: BoxNMS, call: Call) -> Kernel:
    data = plain(call.inputs[0])
    *images, boxes, fields = data.shape
    require(op.topk != 0, "with a topk of 0 it only copies")
    require(op.overlap_thresh >= 0, "it compares only boxes that touch")
    require(boxes < 2**32, "it sorts positions of 32 bits")
    names = "topk coord_start score_index id_index overlap_thresh valid_thresh background_id"
    parameters = {
        **{name: getattr(op, name) for name in names.split()},
        "images": math.prod(images),
        "boxes": boxes,
        "fields": fields,
        "threads": call.threads,
        "force_suppress": op.force_suppress,
        "takes_centres": op.in_format == "center",
        "gives_centres": op.out_format == "center",
    }
    sources = call.outputs[1] if call.wanted[1] else None
    emit = writing_step("box_nms", parameters, ["data"], ["out", "sources"][: 1 + call.wanted[1]])
    return Kernel([data], [data, sources], emit)


@kernel("native", BoxDecode)
def box_decode(op: BoxDecode, call: Call) -> Kernel:
    data, anchors = map(plain, call.inputs)
    parameters = {
        **{name: getattr(op, name) for name in ("std0", "std1", "std2", "std3")},
        "images": data.shape[0],
        "boxes": data.shape[1],
        "clip": op.clip if op.clip > 0 else math.inf,
        "takes_centres": op.format == "center",
    }
    emit = writing_step("box_decode", parameters, op.inputs, ["out"])
    return Kernel([data, anchors], [data], emit, {0: {0}})
