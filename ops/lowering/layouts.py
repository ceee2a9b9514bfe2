"""The layouts that kernels ask for."""

from __future__ import annotations

import math
from collections.abc import Sequence

from addback.core import tags
from addback.core.spec import Spec, Strided
from addback.core.tags import DEFAULT
from addback.ops.lowering.kernel import Call, require

_SPATIAL = {3: "w", 4: "hw", 5: "dhw"}


def plain(spec: Spec) -> Spec:
    return spec.laid_out(DEFAULT)


def plain_if_dense(spec: Spec) -> Spec:
    return spec if spec.is_sparse else plain(spec)


def channels_last(spec: Spec) -> Spec:
    """The one layout in which activations pass from layer to layer, forward and backward."""
    return spec.laid_out(tags.channels_last(len(spec.shape)))


def per_channel(data: Spec, parameter: Spec) -> tuple[Spec, Spec]:
    """Data as rows of channels, and a parameter with one value for each channel."""
    fits = 2 <= len(data.shape) <= 5 and parameter.shape == data.shape[1:2]
    require(fits, "the parameter is not one value for each channel")
    return channels_last(data), plain(parameter)


def as_lines(spec: Spec, axis: int, given: Sequence[Spec]) -> tuple[Spec, tuple[int, int, int]]:
    """`spec` for work along `axis` of the `given` operands, and it as (outer, size, inner)."""
    axis %= len(spec.shape)
    size, inner = spec.shape[axis], math.prod(spec.shape[axis + 1 :])
    if axis == 1 and any(x.same_bytes(channels_last(spec)) for x in given):
        spec, inner = channels_last(spec), 1 if len(spec.shape) <= 5 else inner
    return spec, (spec.size // size // inner, size, inner)


def own_layout(spec: Spec) -> Spec:
    """`spec` if it is default, channels-last or channel-blocked, and else channels-last."""
    spatial = _SPATIAL.get(len(spec.shape))
    if spatial and spec.layout in (DEFAULT, f"nC{spatial}8c", f"nC{spatial}16c"):
        return spec
    return channels_last(spec)


def shared_layout(specs: Sequence[Spec]) -> str:
    """A layout without padding for operands that meet elementwise: one of theirs if possible."""
    tagged = [spec for spec in specs if spec.tag not in (None, DEFAULT)]
    for spec in tagged:
        if spec.tag and spec.is_dense:
            return spec.tag
    return tags.channels_last(len(specs[0].shape)) if tagged else DEFAULT


def unblocked(spec: Spec) -> Spec:
    """A layout that strides can describe."""
    if spec.region() is not None:
        return spec
    return channels_last(spec) if spec.tag else plain(spec)


def strided_result(call: Call, index: int, model: Spec) -> Spec:
    """An output for a kernel that writes with any strides: like its home, or else `model`."""
    output, home = call.outputs[index], call.homes[index] if call.homes else None
    if home is not None and output.laid_out(home).region() is not None:
        return output.laid_out(home)
    model = unblocked(model.packed())
    if model.shape == output.shape:
        return output.laid_out(model.layout)
    is_image = len(model.shape) == len(output.shape) and not model.is_plain
    return channels_last(output) if is_image else output


def pitch_of(spec: Spec) -> int | None:
    """The distance from pixel to pixel, if `spec` is channels-last with or without gaps between."""
    region, rank = spec.region(), len(spec.shape)
    if region is None or rank < 2:
        return None
    channels = spec.shape[1]
    rows = region.transposed([0, *range(2, rank), 1]).reshaped((spec.size // channels, channels))
    if rows is None or (channels > 1 and rows.strides[1] != 1):
        return None
    pitch = rows.strides[0] if rows.shape[0] > 1 else channels
    return pitch if pitch >= channels else None


def pitched_result(call: Call) -> tuple[Spec, int]:
    """Output 0 as channels-last, with the gaps that its home has between pixels, and its pitch."""
    output, home = call.outputs[0], call.homes[0] if call.homes else None
    if isinstance(home, Strided) and (pitch := pitch_of(output.laid_out(home))):
        return output.laid_out(home), pitch
    return channels_last(output), output.shape[1]
