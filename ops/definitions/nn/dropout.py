"""Dropout."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np

from addback.core.errors import MXNetError
from addback.core.randomness import generator
from addback.core.types import Array, Shape
from addback.ops.definitions.shared.axes import normalize_axis
from addback.ops.operator import Op
from addback.ops.registry import find, register


@register("Dropout")
class Dropout(Op):
    """y = 0 with probability p, and otherwise x / (1 - p).

    Outside training y = x, unless `mode` is "always". One draw is shared along each of `axes`.
    `cudnn_off` has no effect on a CPU.
    """

    hidden = ("mask",)  # 0 or 1 / (1 - p), of size 1 along `axes`
    floats_only = True
    uses_mode = True
    is_random = True

    p: float = 0.5
    mode: Literal["training", "always"] = "training"
    axes: tuple[int, ...] = ()
    cudnn_off: bool | None = False

    @property
    def is_active(self) -> bool:
        return self.p > 0 and (self.training or self.mode == "always")

    def validate(self) -> None:
        if not 0 <= self.p <= 1:
            raise MXNetError(f"p is {self.p}, expected a probability from 0 to 1")

    def in_mode(self, training: bool) -> Op:  # type: ignore[override]
        op = super().in_mode(training)
        return op if op.is_active else find("_copy")()

    def infer_shape(self, data: Shape) -> list[Shape]:
        shared = {normalize_axis(axis, data) for axis in self.axes}
        return [data, tuple(1 if axis in shared else size for axis, size in enumerate(data))]

    def shapes_from_output(self, output: Shape, *inputs: Shape | None) -> dict[str, Shape]:
        return {"data": output}

    def reference(self, data: Array) -> Any:
        shape = self.infer_shape(data.shape)[1]
        if not self.is_active:
            return data, np.ones(shape, data.dtype)
        kept = generator().random(shape, np.float32) >= self.p
        mask = kept * data.dtype.type(1 / (1 - self.p) if self.p < 1 else 0)
        return data * mask, mask

    def gradient(self, F: Any, grad: Any, mask: Any) -> Any:
        return F.broadcast_mul(grad, mask) if self.axes else F.elemwise_mul(grad, mask)
