"""Into codes, out of codes, and from one kind of codes to another."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np

from addback.core.types import FLOAT32, DType
from addback.ops.definitions.quantized.coded import (
    Coded,
    call,
    decoded,
    encoded,
    magnitude,
    number,
    own_range,
    symmetric,
)
from addback.ops.definitions.quantized.codes import (
    BYTES,
    INT8,
    INT32,
    LEVELS,
    UINT8,
    Ratio,
    Rescale,
)
from addback.ops.definitions.quantized.quantized import Calibrated, Quantized
from addback.ops.gradient import Namespace
from addback.ops.registry import register

_RANGED = ("data", "min_range", "max_range")
_NUMBERED = ("output0", "output1", "output2")


@register("_contrib_quantize")
class Quantize(Quantized):
    """The nearest codes of float32 data, and the two ends of their range.

    One code stands for max(|min_range|, |max_range|) / 127, or / 255 for uint8. What lies beyond
    the codes becomes the nearest one, and NaN is an error.
    """

    inputs, outputs = _RANGED, _NUMBERED

    out_type: Literal["int8", "uint8"] = "uint8"

    def code_dtypes(self) -> Mapping[str, Sequence[DType]]:
        return {}

    def output_dtype(self, dtypes: Mapping[str, DType]) -> DType:
        return np.dtype(self.out_type)

    def computed(self, F: Namespace[Any], inputs: Mapping[str, Any], dtype: DType) -> Coded:
        data, low, high = inputs.values()
        return encoded(F, data, *symmetric(F, low, high, dtype), dtype)


class _Narrowing(Calibrated):
    outputs = _NUMBERED

    out_type: Literal["auto", "int8", "uint8"] = "int8"
    min_calib_range: float | None = None
    max_calib_range: float | None = None

    def output_dtype(self, dtypes: Mapping[str, DType]) -> DType:
        if self.out_type != "auto":
            return np.dtype(self.out_type)
        return UINT8 if self.calibration and self.calibration[0] >= 0 else INT8


@register("_contrib_quantize_v2")
class QuantizeV2(_Narrowing):
    """As `quantize`, in the calibrated range, or without one in that of the data.

    "auto" gives uint8 for a calibrated range without negative numbers, and else int8. Data that is
    int8 or uint8 already stays as it is.
    """

    def code_dtypes(self) -> Mapping[str, Sequence[DType]]:
        return {"data": (FLOAT32, *BYTES)}

    def output_dtype(self, dtypes: Mapping[str, DType]) -> DType:
        return dtypes["data"] if dtypes["data"] in BYTES else super().output_dtype(dtypes)

    def computed(self, F: Namespace[Any], inputs: Mapping[str, Any], dtype: DType) -> Coded:
        data, calibrated = inputs["data"], self.calibrated_range(F)
        if data.dtype in BYTES:
            whole = symmetric(F, number(F, 0), number(F, LEVELS[dtype]), dtype)
            return Coded(data, *(calibrated or whole))
        low, high = calibrated or own_range(F, data)
        return encoded(F, data, *symmetric(F, low, high, dtype), dtype)


@register("_contrib_requantize")
class Requantize(_Narrowing):
    """int32 codes as 8-bit ones, in the calibrated range, or without one in that of their values.

    `out_type` is as in `quantize_v2`.
    """

    inputs = _RANGED

    def code_dtypes(self) -> Mapping[str, Sequence[DType]]:
        return {"data": (INT32,)}

    def computed(self, F: Namespace[Any], inputs: Mapping[str, Any], dtype: DType) -> Coded:
        values = decoded(F, Coded(*inputs.values()))
        limit = magnitude(F, *(self.calibrated_range(F) or own_range(F, values)))
        return encoded(F, values, *symmetric(F, number(F, 0), limit, dtype), dtype)


@register("_contrib_dequantize")
class Dequantize(Quantized):
    """The numbers that codes stand for: each times max(|min_range|, |max_range|), over the largest
    number of their dtype."""

    inputs, outputs = _RANGED, ("output",)

    out_type: Literal["float32"] = "float32"

    def code_dtypes(self) -> Mapping[str, Sequence[DType]]:
        return {"data": (*BYTES, INT32)}

    def output_dtype(self, dtypes: Mapping[str, DType]) -> DType:
        return FLOAT32

    def computed(self, F: Namespace[Any], inputs: Mapping[str, Any], dtype: DType) -> Any:
        return decoded(F, Coded(*inputs.values()))


@register("_contrib_quantize_asym")
class QuantizeAsymmetrically(Calibrated):
    """The uint8 nearest to data * scale + shift, which map the ends of the range to 0 and 255.

    The range is the calibrated one, or else that of the data. Data that is uint8 stays as it is,
    and int8 is shifted by 128. `quantized_rnn` takes the three outputs.
    """

    outputs = ("output", "scale", "shift")

    min_calib_range: float | None = None
    max_calib_range: float | None = None

    def code_dtypes(self) -> Mapping[str, Sequence[DType]]:
        return {"data": (FLOAT32, *BYTES)}

    def output_dtype(self, dtypes: Mapping[str, DType]) -> DType:
        return UINT8

    def computed(self, F: Namespace[Any], inputs: Mapping[str, Any], dtype: DType) -> Any:
        data, one = inputs["data"], number(F, 1)
        if data.dtype in BYTES:
            scale, shift = one, number(F, 128 * (data.dtype == INT8))
        else:
            low, high = self.calibrated_range(F) or own_range(F, data)
            width = F.elemwise_sub(high, low)
            # Data of one value has no width, and any scale serves it.
            scale = F.where(width, call(F, Ratio(), number(F, 255), width), one)
            shift = F._rminus_scalar(F.elemwise_mul(high, scale), scalar=255)
        values = F.broadcast_add(call(F, Rescale(dtype=FLOAT32), data, scale), shift)
        return [call(F, Rescale(dtype=UINT8), values, one), scale, shift]
