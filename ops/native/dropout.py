"""Dropout. Backward makes the mask again from its key, so none is kept."""

from __future__ import annotations

import math
from collections.abc import Sequence

from addback.core import _native, tags
from addback.core.spec import Spec
from addback.core.steps import Tensor
from addback.core.types import Array, Shape
from addback.ops.definitions.nn.dropout import Dropout, KeyedDropout
from addback.ops.definitions.shared import masks
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.emit import Tensors, native_step
from addback.ops.lowering.kernel import Call, Kernel, kernel, require
from addback.ops.lowering.layouts import plain, unblocked


def draw_mask(builder: Builder, p: float, mask: Tensor) -> None:
    """Emit the steps that fill `mask` as `masks.drawn_mask` would, anew at each run.

    It is float32 in any layout that is not blocked, and has at most `masks.PERIOD` elements.
    """
    key = builder.temporary(Spec((1,), masks.KEY_DTYPE))
    _draw_key(builder, key)
    parameters = _parameters(p, mask.spec, mask.spec.shape) | {"adds": False}
    builder.helper(*_native.kernel("dropout", parameters, key=key, out=mask), "mask")


@kernel("native", Dropout, numbers=("key",))
def forward(op: Dropout, call: Call) -> Kernel:
    masking = keyed(op.keyed(), call._replace(inputs=[*call.inputs, call.outputs[1]]))

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        out, key = outputs
        _draw_key(builder, key)
        masking.emit(builder, [inputs[0], key], [out], adds)

    gives = [*masking.gives, call.outputs[1]]
    return masking._replace(takes=masking.takes[:1], gives=gives, emit=emit)


@kernel("native", KeyedDropout, numbers=("key",))
def keyed(op: KeyedDropout, call: Call) -> Kernel:
    spec = unblocked(call.inputs[0])
    parameters = _parameters(op.p, spec, op.mask_shape(spec.shape))
    emit = native_step("dropout", parameters, ["data", "key"], ["out"])
    return Kernel([spec, plain(call.inputs[1])], [spec], emit, {0: {0}}, accumulates={0})


def _draw_key(builder: Builder, key: Tensor) -> None:
    def draw(scalars: Sequence[float], target: Array) -> None:
        target[...] = masks.drawn_key()

    builder.helper(draw, [], [key], "key")


def _parameters(p: float, spec: Spec, mask: Shape) -> dict[str, object]:
    """An element's number is its row-major position in the mask, whatever the layout of `spec`."""
    require(math.prod(mask) <= masks.PERIOD, "it numbers elements in 32 bits")
    assert spec.tag is not None
    sizes, steps = [1], [0]
    for axis, size in tags.levels(spec.shape, spec.tag):
        step = math.prod(mask[axis + 1 :]) if mask[axis] > 1 else 0
        if steps[-1] == step * size:  # the axis before only continues this one
            size *= sizes.pop()
            steps.pop()
        sizes.append(size)
        steps.append(step)
    return {
        "sizes": sizes,
        "steps": steps,
        "threshold": masks.threshold(p),
        "scale": masks.scale(p),
    }
