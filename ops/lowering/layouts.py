"""The layouts that kernels ask for."""

from __future__ import annotations

import math
from collections.abc import Sequence

from addback.core import tags
from addback.core.spec import Spec
from addback.core.tags import DEFAULT
from addback.ops.lowering.kernel import require

_SPATIAL = {3: "w", 4: "hw", 5: "dhw"}


def plain(spec: Spec) -> Spec:
    return spec.laid_out(DEFAULT)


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
    if spec.tag is None:
        return plain(spec)
    return channels_last(spec) if tags.is_blocked(spec.shape, spec.tag) else spec
