"""The casts that mixed-precision and sparse graphs hold."""

from __future__ import annotations

from typing import Any, Literal

from addback.core.errors import MXNetError
from addback.core.spec import Spec
from addback.core.types import Array, DType, Shape
from addback.ops.definitions.shape.views import View
from addback.ops.gradient import Namespace
from addback.ops.operator import Op
from addback.ops.registry import register


class _FloatCast(Op):
    def reference(self, *arrays: Array) -> Any:
        return arrays

    def gradient(self, F: Namespace[Any], grads: list[Any], dtypes: tuple[DType, ...]) -> Any:
        return [F.Cast(grad, dtype=dtype) for grad, dtype in zip(grads, dtypes)]


@register("amp_cast")
class AmpCast(_FloatCast):
    """y = x converted to `dtype` if it holds floats, and else x itself."""

    same_shape = True

    dtype: DType

    def infer_dtype(self, data: DType) -> DType:
        return self.dtype if data.kind == "f" else data


@register("amp_multicast")
class AmpMulticast(_FloatCast):
    """Each input, with floats converted to the widest (`cast_narrow`: narrowest) among them."""

    variadic = "num_outputs"

    num_outputs: int
    cast_narrow: bool = False

    @property
    def own_dtype(self) -> tuple[str, ...]:  # type: ignore[override]
        return self.input_names()

    def validate(self) -> None:
        if self.num_outputs < 1:
            raise MXNetError("takes at least one input")

    def output_names(self) -> tuple[str, ...]:
        if self.num_outputs == 1:
            return self.outputs
        return tuple(f"output{i}" for i in range(self.num_outputs))

    def infer_shape(self, *shapes: Shape) -> list[Shape]:
        return list(shapes)

    def infer_dtype(self, *dtypes: DType) -> list[DType]:
        floats = sorted(dtype for dtype in dtypes if dtype.kind == "f")
        return [floats[0 if self.cast_narrow else -1] if d.kind == "f" else d for d in dtypes]


@register("cast_storage")
class CastStorage(View):
    """y = x in the storage type `stype`. Of a dense x, the zeros are not stored."""

    same_shape = True

    stype: Literal["default", "row_sparse", "csr"]

    def infer_storage(self, data: Spec) -> str:
        return self.stype

    def sparse_inputs(self, data: Spec) -> None:
        return None
