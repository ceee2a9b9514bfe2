"""The quantized forms of operators without parameters."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any, Literal

from addback.core.errors import MXNetError
from addback.core.types import FLOAT32, DType, Shape
from addback.ops.definitions.nn.pooling import Pooling
from addback.ops.definitions.quantized.coded import (
    Coded,
    call,
    decoded,
    magnitude,
    number,
    step_of,
    wide_range,
)
from addback.ops.definitions.quantized.codes import (
    BYTES,
    INT8,
    UINT8,
    JoinCodes,
    LargestCodes,
    Ratio,
    Rescale,
    Step,
)
from addback.ops.definitions.quantized.quantized import Calibrated, FormOf, MayGiveFloats, Quantized
from addback.ops.definitions.shape.rearrange import Concat
from addback.ops.gradient import Namespace
from addback.ops.registry import register

_RANGED = ("data", "min_data", "max_data")


@register("_contrib_quantized_act")
class QuantizedActivation(Quantized):
    """ReLU on codes, which keep their dtype and range."""

    inputs = _RANGED

    act_type: Literal["relu"]

    def computed(self, F: Namespace[Any], inputs: Mapping[str, Any], dtype: DType) -> Coded:
        data, low, high = inputs.values()
        return Coded(call(F, Rescale(dtype=dtype, rectifies=True), data, number(F, 1)), low, high)


@register("_contrib_quantized_flatten")
class QuantizedFlatten(Quantized):
    """`Flatten` on codes, which keep their dtype and range."""

    inputs = _RANGED

    def computed(self, F: Namespace[Any], inputs: Mapping[str, Any], dtype: DType) -> Coded:
        data, low, high = inputs.values()
        return Coded(F.Flatten(data), low, high)


@register("_contrib_quantized_pooling")
class QuantizedPooling(FormOf):
    """Max or average `Pooling` on codes, which keep their dtype and range."""

    base = Pooling
    inputs = _RANGED

    def validate(self) -> None:
        super().validate()
        if self.plain.pool_type not in ("max", "avg"):
            raise MXNetError(f"pool_type is {self.plain.pool_type!r}, expected 'max' or 'avg'")

    def computed(self, F: Namespace[Any], inputs: Mapping[str, Any], dtype: DType) -> Coded:
        (data, low, high), one = inputs.values(), number(F, 1)
        if self.plain.pool_type == "max":
            return Coded(call(F, LargestCodes(pooling=self.plain), data), low, high)
        averages = call(F, self.plain, call(F, Rescale(dtype=FLOAT32), data, one))
        return Coded(call(F, Rescale(dtype=dtype), averages, one), low, high)


@register("_contrib_quantized_concat")
class QuantizedConcat(Quantized):
    """`concat` of `num_args` tensors of codes, which are followed by the two ends of each range.

    The result has the range that holds them all, and is uint8 if they all are, and else int8.
    """

    variadic = "num_args"

    num_args: int
    dim: int = 1

    @classmethod
    def count_for(cls, inputs: int) -> int:
        return inputs // 3

    @property
    def plain(self) -> Concat:
        return Concat(num_args=self.num_args, dim=self.dim)

    def validate(self) -> None:
        self.plain.validate()

    def input_names(self) -> tuple[str, ...]:
        names = self.plain.input_names()
        return (*names, *(f"{name}_{end}" for name in names for end in ("min", "max")))

    def code_dtypes(self) -> Mapping[str, Sequence[DType]]:
        return dict.fromkeys(self.plain.input_names(), BYTES)

    def output_dtype(self, dtypes: Mapping[str, DType]) -> DType:
        return INT8 if INT8 in dtypes.values() else UINT8

    def computed(self, F: Namespace[Any], inputs: Mapping[str, Any], dtype: DType) -> Coded:
        given = list(inputs.values())
        codes, ends = given[: self.num_args], given[self.num_args :]
        low = reduce(F._minimum, ends[::2], number(F, 0))
        high = reduce(F._maximum, ends[1::2], number(F, 0))
        step, parts = (
            call(F, Step(dtype=dtype), low, high),
            map(Coded, codes, ends[::2], ends[1::2]),
        )
        factors = [call(F, Ratio(), step_of(F, part), step) for part in parts]
        return Coded(
            call(F, JoinCodes(concat=self.plain, dtype=dtype), *codes, *factors), low, high
        )


class _Elementwise(Calibrated):
    inputs = ("lhs", "rhs", "lhs_min", "lhs_max", "rhs_min", "rhs_max")

    min_calib_range: float | None = None
    max_calib_range: float | None = None

    def parameter_shapes(self, lhs: Shape) -> Mapping[str, Shape]:
        return {"rhs": lhs}

    def code_dtypes(self) -> Mapping[str, Sequence[DType]]:
        return {"lhs": BYTES, "rhs": BYTES}

    def operands(self, inputs: Mapping[str, Any]) -> list[Coded]:
        return [Coded(inputs[x], inputs[f"{x}_min"], inputs[f"{x}_max"]) for x in ("lhs", "rhs")]


@register("_contrib_quantized_elemwise_add")
class QuantizedAdd(_Elementwise):
    """The sum of two tensors of codes, as int32 codes.

    With a calibrated range it is uint8 if both are, and else int8.
    """

    def output_dtype(self, dtypes: Mapping[str, DType]) -> DType:
        return self.result_dtype(INT8 if INT8 in dtypes.values() else UINT8)

    def computed(self, F: Namespace[Any], inputs: Mapping[str, Any], dtype: DType) -> Any:
        lhs, rhs = self.operands(inputs)
        limit = F.elemwise_add(magnitude(F, *lhs[1:]), magnitude(F, *rhs[1:]))
        values = F.elemwise_add(decoded(F, lhs), decoded(F, rhs))
        return self.finished(F, values, dtype, lambda: (F.negative(limit), limit))


@register("_contrib_quantized_elemwise_mul")
class QuantizedMultiply(MayGiveFloats, _Elementwise):
    """The product of two tensors of codes, as int32 codes, or int8 ones in a calibrated range.

    With `enable_float_output` the one output is float32.
    """

    def output_dtype(self, dtypes: Mapping[str, DType]) -> DType:
        return self.result_dtype(INT8)

    def computed(self, F: Namespace[Any], inputs: Mapping[str, Any], dtype: DType) -> Any:
        lhs, rhs = self.operands(inputs)
        values = F.elemwise_mul(decoded(F, lhs), decoded(F, rhs))
        step = F.elemwise_mul(step_of(F, lhs), step_of(F, rhs))
        return self.finished(F, values, dtype, lambda: wide_range(F, step))
