"""RROIAlign and PSROIPooling, and DeformablePSROIPooling forward and backward."""

from __future__ import annotations

import math
from collections.abc import Sequence

from addback.core.types import Shape
from addback.ops.definitions.vision.regions import PSROIPooling
from addback.ops.definitions.vision.sampled_regions import (
    MAX_SAMPLES,
    DeformablePSROIPooling,
    RROIAlign,
)
from addback.ops.lowering.emit import writing_step
from addback.ops.lowering.kernel import Call, Kernel, kernel, require
from addback.ops.lowering.layouts import channels_last, plain


def _bins(data: Shape, output: Shape, samples: int, scale: float) -> dict[str, object]:
    names = "batch", "channels", "height", "width", "regions", "rows", "columns"
    sizes = dict(zip(names, (*data, output[0], *output[2:])))
    return {**sizes, "samples": samples, "scale": scale, "max_samples": MAX_SAMPLES}


@kernel("native", RROIAlign)
def turned(op: RROIAlign, call: Call) -> Kernel:
    (data, rois), (output,) = call.inputs, call.outputs
    parameters = _bins(data.shape, output.shape, op.sampling_ratio, op.spatial_scale)
    emit = writing_step("turned_regions", parameters, op.inputs, ["out"])
    return Kernel([channels_last(data), plain(rois)], [channels_last(output)], emit)


@kernel("native", PSROIPooling)
def grouped(op: PSROIPooling, call: Call) -> Kernel:
    (data, rois), (output,) = call.inputs, call.outputs
    bins = _bins(data.shape, output.shape, 0, op.spatial_scale)
    parameters = {"bins": bins, "outputs": op.output_dim, "groups": op.groups}
    emit = writing_step("grouped_regions", parameters, op.inputs, ["out"])
    return Kernel([plain(data), plain(rois)], [plain(output)], emit)


def _moved(op: DeformablePSROIPooling, call: Call, writes: Sequence[str]) -> Kernel:
    require((op.pooled_size * op.sample_per_part) ** 2 <= MAX_SAMPLES, "too many samples")
    shapes = {name: spec.shape for name, spec in zip(call.op.input_names(), call.inputs)}
    output, trans = op.infer_shape(shapes["data"], shapes["rois"]), shapes.get("trans", (0, 2))
    parameters = {
        "bins": _bins(shapes["data"], output, op.sample_per_part, op.spatial_scale),
        **{"outputs": op.output_dim, "groups": op.group_size, "parts": op.parts},
        **{"classes": trans[1] // 2, "trans_size": math.prod(trans), "trans_std": op.trans_std},
    }
    wanted = [name for name, keep in zip(writes, call.wanted) if keep]
    emit = writing_step("moved_regions", parameters, list(shapes), wanted)
    gives = [spec if keep else None for spec, keep in zip(call.outputs, call.wanted)]
    return Kernel(list(map(plain, call.inputs)), gives, emit)


@kernel("native", DeformablePSROIPooling)
def moved(op: DeformablePSROIPooling, call: Call) -> Kernel:
    return _moved(op, call, ["out"])


@kernel("native", DeformablePSROIPooling, method="backward")
def moved_backward(op: DeformablePSROIPooling, call: Call) -> Kernel:
    return _moved(op, call, ["data_grad", "trans_grad"])
