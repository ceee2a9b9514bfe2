"""PReLU as a step of any kernel."""

from __future__ import annotations

from addback.core import _native
from addback.core.steps import Tensor
from addback.ops.lowering.builder import Builder


def apply_slopes(
    builder: Builder, data: Tensor, slopes: Tensor, out: Tensor, adds: bool = False
) -> None:
    """Emit out = or += PReLU of `data`. Both are channels-last, and may be the same tensor."""
    channels = slopes.spec.size
    parameters = {"rows": data.spec.size // channels, "channels": channels, "adds": adds}
    step = _native.kernel("prelu", parameters, data=data, slopes=slopes, out=out)
    builder.run(*step, library="native", detail="slopes", flops=0)
