"""Dropout."""

from __future__ import annotations

from typing import Any, Literal

from addback.core.errors import MXNetError
from addback.core.types import Array, DType, Shape
from addback.ops.definitions.shared.axes import normalize_axis
from addback.ops.definitions.shared.masks import KEY_DTYPE, drawn_key, mask_of
from addback.ops.gradient import Namespace
from addback.ops.operator import Op
from addback.ops.registry import find, register


@register("Dropout")
class Dropout(Op):
    """y = 0 with probability p, and otherwise x / (1 - p).

    Outside training y = x, unless `mode` is "always". One draw is shared along each of `axes`.
    `cudnn_off` has no effect on a CPU.
    """

    hidden = ("key",)  # from which backward makes the mask again
    floats_only = True
    uses_mode = True
    is_random = True

    p: float = 0.5
    mode: Literal["training", "always"] = "training"
    axes: tuple[int, ...] = ()
    cudnn_off: bool | None = False

    @property
    def rate(self) -> float:
        """The probability in this mode."""
        return self.p if self.training or self.mode == "always" else 0

    def validate(self) -> None:
        if not 0 <= self.p <= 1:
            raise MXNetError(f"p is {self.p}, expected a probability from 0 to 1")

    def in_mode(self, training: bool) -> Op:  # type: ignore[override]
        op = super().in_mode(training)
        return op if op.rate else find("_copy")()

    def infer_shape(self, data: Shape) -> list[Shape]:
        self.keyed().mask_shape(data)  # checks the axes
        return [data, (1,)]

    def infer_dtype(self, data: DType) -> list[DType]:
        return [data, KEY_DTYPE]

    def shapes_from_output(self, output: Shape, *inputs: Shape | None) -> dict[str, Shape]:
        return {"data": output}

    def reference(self, data: Array) -> Any:
        key = drawn_key()
        return self.keyed().reference(data, key), key

    def gradient(self, F: Namespace[Any], grad: Any, key: Any) -> Any:
        return self.keyed().gradient(F, grad, key)

    def keyed(self) -> KeyedDropout:
        return KeyedDropout(p=self.rate, axes=self.axes)


class KeyedDropout(Op):
    """Multiplies by the mask that `key` stands for. That is Dropout's gradient, and its own."""

    name = "Dropout.backward"
    inputs = ("data", "key")
    own_dtype = no_gradient = ("key",)

    p: float
    axes: tuple[int, ...]

    def mask_shape(self, data: Shape) -> Shape:
        shared = {normalize_axis(axis, data) for axis in self.axes}
        return tuple(1 if axis in shared else size for axis, size in enumerate(data))

    def reference(self, data: Array, key: Array) -> Any:
        return data * mask_of(key, self.p, self.mask_shape(data.shape), data.dtype)

    def gradient(self, F: Namespace[Any], grad: Any, key: Any) -> Any:
        return F.apply(self, [grad, key])
