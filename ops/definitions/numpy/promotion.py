"""The dtypes of NumPy mode, where float32 is the default and integers never widen a float."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any, Self

import numpy as np

from addback.core.errors import BadType
from addback.core.forking import cached_property
from addback.core.types import FLOAT32, DType, Shape
from addback.ops.composite import Composite
from addback.ops.definitions.elementwise.arithmetic import BroadcastAdd
from addback.ops.gradient import Namespace
from addback.ops.operator import Op

BOOL: DType = np.dtype("bool")
INT64: DType = np.dtype("int64")


def promoted(*dtypes: DType) -> DType:
    """The dtype in which operands of these meet."""
    floats = [dtype for dtype in dtypes if dtype.kind == "f"]
    common: DType = reduce(np.promote_types, floats or dtypes)
    return np.dtype("int32") if common == np.int16 else common  # from int8 and uint8


def floating(dtype: DType) -> DType:
    return dtype if dtype.kind == "f" else FLOAT32


def counting(dtype: DType) -> DType:
    """Booleans count as integers."""
    return INT64 if dtype == BOOL else dtype


def as_numbers(dtype: DType) -> DType:
    """The narrowest dtype with arithmetic that holds this one."""
    return np.dtype("uint8") if dtype == BOOL else dtype


def beside_number(dtype: DType, is_int: bool) -> DType:
    """The dtype in which an array meets a Python number."""
    return counting(dtype) if is_int else floating(dtype)


def is_whole(number: float) -> bool:
    return float(number).is_integer()


def broadcast_shape(*shapes: Shape) -> Shape:
    return reduce(BroadcastAdd().infer_shape, shapes)


class Promoting(Composite):
    """Its inputs may differ in dtype. By default the output has the one in which they meet."""

    @property
    def own_dtype(self) -> tuple[str, ...]:  # type: ignore[override]
        return self.input_names()

    def infer_dtype(self, *dtypes: DType) -> DType | list[DType]:
        return promoted(*dtypes)


class Converted(Composite):
    """`op`, for a destination of another dtype, which NumPy allows within a kind or a wider one."""

    op: Op
    dtype: np.dtype[Any] | None = None  # None: that of input 0, which is the destination

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.op.name

    @property
    def scalars(self) -> tuple[str, ...]:  # type: ignore[override]
        return self.op.scalars

    @cached_property
    def key(self) -> str:
        return f"{self.op.key} as {self.dtype}"

    def scalar_values(self) -> tuple[float, ...]:
        return self.op.scalar_values()

    def with_scalars(self, values: Sequence[float]) -> Self:
        return self.replace(op=self.op.with_scalars(values))

    def input_names(self) -> tuple[str, ...]:
        return self.op.input_names()

    def result_dtypes(self, dtypes: Sequence[DType]) -> list[DType]:
        (found,) = self.op.result_dtypes(dtypes)
        wanted = dtypes[0] if self.dtype is None else self.dtype
        if not np.can_cast(found, wanted, "same_kind"):
            raise BadType(f"the result is {found}, which an array of {wanted} cannot hold")
        return [wanted]

    def expand(self, F: Namespace[Any], *inputs: Any) -> Any:
        return F.apply(self.op, inputs)[0]
