"""The base classes of MXNet's quantized operators: their inputs' forms, and calibration."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

from addback.core.errors import MXNetError
from addback.core.types import FLOAT32, Array, DType, Shape
from addback.ops.composite import Composite
from addback.ops.definitions.quantized.coded import Coded, encoded, number
from addback.ops.definitions.quantized.codes import BYTES, INT32
from addback.ops.gradient import Namespace
from addback.ops.operator import Field, Op


class Quantized(Composite):
    """An input is float32 unless `code_dtypes` names it, and one number if it ends a range."""

    outputs: ClassVar[tuple[str, ...]] = ("output", "min_output", "max_output")
    differentiable = False

    def code_dtypes(self) -> Mapping[str, Sequence[DType]]:
        """The dtypes that each input of codes may have."""
        return {"data": BYTES}

    def output_dtype(self, dtypes: Mapping[str, DType]) -> DType:
        """That of output 0, given the inputs' by name."""
        return dtypes["data"]

    def range_names(self) -> list[str]:
        return [name for name in self.input_names() if {"min", "max"} & {*name.split("_")}]

    def expected_shapes(self, shapes: Sequence[Shape | None]) -> Mapping[str, Shape]:
        return {**super().expected_shapes(shapes), **dict.fromkeys(self.range_names(), (1,))}

    def expected_dtypes(self, dtypes: Sequence[DType | None]) -> Mapping[str, DType]:
        allowed = {name: (FLOAT32,) for name in self.input_names() if name not in self.own_dtype}
        choices = {**allowed, **self.code_dtypes()}
        return {name: found[0] for name, found in choices.items() if len(found) == 1}

    def infer_dtype(self, *dtypes: DType) -> list[DType]:
        named = dict(zip(self.input_names(), dtypes))
        for name, allowed in self.code_dtypes().items():
            if name in named and named[name] not in allowed:
                choices = " or ".join(map(str, allowed))
                raise MXNetError(f"{name} has dtype {named[name]}, expected {choices}")
        return [self.output_dtype(named), *[FLOAT32] * (len(self.output_names()) - 1)]

    def reference(self, *arrays: Array) -> Any:
        """Checks widen their inputs, but which code is nearest is decided in float32."""
        return super().reference(*(x.astype(FLOAT32) if x.dtype.kind == "f" else x for x in arrays))

    def expand(self, F: Namespace[Any], *inputs: Any) -> Any:
        blocked = (F.BlockGrad(x) if x.dtype == FLOAT32 else x for x in inputs)
        named = dict(zip(self.input_names(), blocked))
        dtype = self.output_dtype({name: x.dtype for name, x in named.items()})
        results = self.computed(F, named, dtype)
        return list(results) if isinstance(results, Coded) else results

    def computed(self, F: Namespace[Any], inputs: Mapping[str, Any], dtype: DType) -> Any:
        """The outputs, given the inputs by name and the dtype of output 0."""
        raise NotImplementedError


class Calibrated(Quantized):
    """A subclass has the attributes `min_calib_range` and `max_calib_range`."""

    @property
    def calibration(self) -> tuple[float, float] | None:
        low, high = (getattr(self, f"{end}_calib_range", None) for end in ("min", "max"))
        if low is None and high is None:
            return None
        if low is None or high is None or not -math.inf < low <= high < math.inf:
            raise MXNetError(f"min_calib_range is {low} and max_calib_range is {high}: no range")
        return low, high

    def validate(self) -> None:
        _ = self.calibration

    def calibrated_range(self, F: Namespace[Any]) -> tuple[Any, Any] | None:
        found = self.calibration
        return found and (number(F, found[0]), number(F, found[1]))

    def result_dtype(self, narrow: DType) -> DType:
        """Sums are narrowed only to a calibrated range."""
        return narrow if self.calibration else INT32

    def finished(
        self, F: Namespace[Any], values: Any, dtype: DType, wide: Callable[[], tuple[Any, Any]]
    ) -> Any:
        """`values` as `dtype`: in the calibrated range if there is one, and else in `wide()`."""
        if dtype == FLOAT32:
            return values
        return encoded(F, values, *(self.calibrated_range(F) or wide()), dtype)


class MayGiveFloats(Calibrated):
    enable_float_output: bool = False

    def output_names(self) -> tuple[str, ...]:
        return self.outputs[:1] if self.enable_float_output else self.outputs

    def result_dtype(self, narrow: DType) -> DType:
        return FLOAT32 if self.enable_float_output else super().result_dtype(narrow)


class FormOf(Quantized):
    """It has the attributes of the operator `base`."""

    base: ClassVar[type[Op]]

    @classmethod
    def fields(cls) -> Mapping[str, Field]:
        return cls.base.fields()

    @classmethod
    def parse(cls, attributes: Mapping[str, Any]) -> Any:
        op = super().parse(attributes)
        return op.replace(**{name: getattr(op.plain, name) for name in cls.fields()})

    @property
    def plain(self) -> Any:
        """The operator on real numbers."""
        return self.base(**{k: v for k, v in vars(self).items() if k in self.fields()})

    def validate(self) -> None:
        self.plain.validate()

    def parameter_shapes(self, data: Shape) -> Mapping[str, Shape]:
        shapes: Mapping[str, Shape] = self.plain.parameter_shapes(data)
        return shapes
