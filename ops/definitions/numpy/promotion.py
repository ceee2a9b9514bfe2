"""The dtypes of NumPy mode, where float32 is the default and integers never widen a float."""

from __future__ import annotations

from functools import reduce

import numpy as np

from addback.core.types import FLOAT32, DType
from addback.ops.composite import Composite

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


class Promoting(Composite):
    """Its inputs may differ in dtype. By default the output has the one in which they meet."""

    @property
    def own_dtype(self) -> tuple[str, ...]:  # type: ignore[override]
        return self.input_names()

    def infer_dtype(self, *dtypes: DType) -> DType | list[DType]:
        return promoted(*dtypes)
