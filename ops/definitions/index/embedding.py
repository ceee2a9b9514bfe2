"""Looking up rows of a table."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from addback.core.errors import MXNetError
from addback.core.types import FLOAT32, Array, DType, Shape
from addback.ops.definitions.shared.positions import positions, take_gradient
from addback.ops.operator import Op
from addback.ops.registry import register


@register("Embedding")
class Embedding(Op):
    """y[i..., :] = weight[data[i...], :], where `weight` has shape (input_dim, output_dim).

    Indices are truncated, and clipped to the table. `dtype` is that of a weight which has none.
    `sparse_grad` has no effect: the gradient is dense.
    """

    inputs = ("data", "weight")
    own_dtype = no_gradient = ("data",)

    input_dim: int
    output_dim: int
    dtype: DType = FLOAT32
    sparse_grad: bool = False

    def validate(self) -> None:
        if min(self.input_dim, self.output_dim) < 1:
            raise MXNetError(f"input_dim and output_dim must be at least 1 in {self!r}")

    def parameter_shapes(self, data: Shape) -> Mapping[str, Shape]:
        return {"weight": (self.input_dim, self.output_dim)}

    def infer_shape(self, data: Shape, weight: Shape) -> Shape:
        return (*data, self.output_dim)

    def expected_dtypes(self, dtypes: Sequence[DType | None]) -> Mapping[str, DType]:
        return {"weight": self.dtype if dtypes[1] is None else dtypes[1]}

    def reference(self, data: Array, weight: Array) -> Any:
        return weight.take(positions(data, self.input_dim, "clip"), 0)

    def backward(self, grad: Array, data: Array, shapes: tuple[Shape, ...]) -> Any:
        return take_gradient(grad, positions(data, self.input_dim, "clip"), shapes[1], 0)
