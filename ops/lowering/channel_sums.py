"""Summing an image for each channel: the gradient of a bias."""

from __future__ import annotations

from addback.core import _native
from addback.core.steps import Tensor
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.layouts import channels_last
from addback.ops.lowering.transfer import transformed


def sum_channels(builder: Builder, image: Tensor, total: Tensor, adds: bool) -> None:
    """Emit total = or += the sum of `image` over every axis but 1."""
    image, channels = transformed(builder, image, channels_last(image.spec)), total.spec.size
    rows = image.spec.size // channels
    parameters = {"rows": rows, "channels": channels, "threads": builder.threads, "adds": adds}
    step = _native.kernel("bias_gradient", parameters, grad=image, out=total)
    builder.run(*step, library="native", detail="bias", flops=0)
