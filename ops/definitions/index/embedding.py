"""Looking up rows of a table."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from addback.core.entries import Entries
from addback.core.errors import MXNetError
from addback.core.spec import DENSE, ROW_SPARSE, Spec
from addback.core.types import FLOAT32, Array, DType, Shape
from addback.ops.definitions.shared.positions import positions, take_gradient
from addback.ops.definitions.shared.sparse import summed_by_row
from addback.ops.gradient import Namespace
from addback.ops.operator import Op
from addback.ops.registry import register


@register("Embedding")
class Embedding(Op):
    """y[i..., :] = weight[data[i...], :], where `weight` has shape (input_dim, output_dim).

    Indices are truncated, and clipped to the table. `dtype` is that of a weight which has none.
    With `sparse_grad`, the gradient is row-sparse and stores the rows that were looked up.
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

    def sparse_inputs(self, data: Spec, weight: Spec) -> Collection[int] | None:
        return [1] if weight.stype == ROW_SPARSE else None

    def sparse_reference(self, data: Array, weight: Entries) -> Any:
        return weight.at(positions(data, self.input_dim, "clip").reshape(-1))

    def gradient(self, F: Namespace[Any], grad: Any, data: Any) -> Any:
        return F._embedding_gradient(
            grad, data, input_dim=self.input_dim, sparse_grad=self.sparse_grad
        )


@register("_contrib_SparseEmbedding")
class SparseEmbedding(Embedding):
    """`Embedding`, whose gradient is row-sparse."""

    hints = ("deterministic",)  # it always is

    sparse_grad: bool = True


@register("_embedding_gradient")
class EmbeddingGradient(Op):
    """A table of `input_dim` rows, of which row i sums those of `rows` where `data` is i.

    With `sparse_grad` it is row-sparse.
    """

    inputs = ("rows", "data")
    own_dtype = no_gradient = ("data",)

    input_dim: int
    sparse_grad: bool = False

    def infer_shape(self, rows: Shape, data: Shape) -> Shape:
        if not rows or rows[:-1] != data or self.input_dim < 1:
            raise MXNetError(f"rows of shape {rows} is not of a lookup of shape {data} in {self!r}")
        return self.input_dim, rows[-1]

    def infer_storage(self, rows: Spec, data: Spec) -> str:
        return ROW_SPARSE if self.sparse_grad else DENSE

    def sparse_inputs(self, rows: Spec, data: Spec) -> Collection[int] | None:
        return [] if self.sparse_grad else None

    def reference(self, rows: Array, data: Array) -> Any:
        index = positions(data, self.input_dim, "clip")
        return take_gradient(rows, index, (self.input_dim, rows.shape[-1]), 0)

    def sparse_reference(self, rows: Array, data: Array) -> Any:
        index = positions(data, self.input_dim, "clip").reshape(-1)
        return summed_by_row(index, rows.reshape(len(index), rows.shape[-1]), self.input_dim)

    def gradient(self, F: Namespace[Any], grad: Any, data: Any) -> Any:
        return F.Embedding(data, grad, input_dim=self.input_dim, output_dim=grad.shape[1])
