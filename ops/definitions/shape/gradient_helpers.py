"""Operators that MXNet puts into the graphs of gradients, and that saved graphs may hold."""

from __future__ import annotations

from typing import Any

import numpy as np

from addback.core.errors import MXNetError
from addback.core.spec import Spec
from addback.core.types import DTYPES, Array, DType, Shape
from addback.ops.definitions.shape.creation import Source
from addback.ops.gradient import Namespace
from addback.ops.operator import Op
from addback.ops.registry import register


@register("_identity_with_attr_like_rhs")
class IdentityLike(Op):
    """y = lhs, in the storage type of `rhs`, which has the same shape."""

    inputs = ("lhs", "rhs")
    shape_only = ("rhs",)
    same_shape = True

    def infer_storage(self, lhs: Spec, rhs: Spec) -> str:
        return rhs.stype

    def sparse_inputs(self, lhs: Spec, rhs: Spec) -> None:
        return None

    def reference(self, lhs: Array, rhs: Array) -> Any:
        return lhs

    def gradient(self, F: Namespace[Any], grad: Any) -> Any:
        return grad


@register("_zeros_without_dtype")
class ZerosWithoutDType(Source):
    """An array of zeros. `dtype` is one of MXNet's type codes, and -1 means float32."""

    shape: tuple[int, ...] | None = None
    ctx: str = ""
    dtype: int = -1

    def validate(self) -> None:
        super().validate()
        if not -1 <= self.dtype < len(DTYPES):
            raise MXNetError(f"dtype is {self.dtype}, expected -1 to {len(DTYPES) - 1}")

    def infer_shape(self) -> Shape:
        return self.shape or ()

    def infer_dtype(self) -> DType:
        return DTYPES[max(self.dtype, 0)]

    def reference(self) -> Any:
        return np.zeros(self.infer_shape(), self.infer_dtype())
