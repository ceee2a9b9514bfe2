"""`np.where` and `np.clip`, which choose each element from several."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from addback.core.forking import cached_property
from addback.core.types import FLOAT16, FLOAT32, Array, DType, Shape
from addback.ops import formula as f
from addback.ops.composite import Composite, cast
from addback.ops.definitions.numpy.promotion import (
    BOOL,
    Promoting,
    beside_number,
    broadcast_shape,
    is_whole,
    promoted,
)
from addback.ops.definitions.shared.broadcasting import unbroadcast
from addback.ops.definitions.shared.integers import KeepsIntegers
from addback.ops.definitions.shared.templates import define
from addback.ops.gradient import Namespace
from addback.ops.registry import register


class _Select(KeepsIntegers):
    """Unlike `where` it broadcasts, and those of x and y that are in `scalars` are numbers."""

    is_literal = True
    own_dtype = no_gradient = ("condition",)

    x: float = 0.0
    y: float = 0.0

    def infer_shape(self, *shapes: Shape) -> Shape:
        return broadcast_shape(*shapes)

    def reference(self, *arrays: Array) -> Any:
        dtype = arrays[1].dtype if arrays[1:] else FLOAT32
        given = dict(zip(self.inputs, arrays)) | {x: self.element(x, dtype) for x in self.scalars}
        return np.where(given["condition"], given["x"], given["y"])

    def formula(self, inputs: list[f.Term]) -> f.Term:
        given = dict(zip(self.inputs, inputs))
        return f.select(inputs[0], given.get("x", self.x), given.get("y", self.y))

    def gradient(
        self,
        F: Namespace[Any],
        grad: Any,
        condition: Any,
        shapes: tuple[Shape, ...],
        needed: tuple[bool, ...],
    ) -> Any:
        passing = {"x": F._npi_select_y, "y": F._npi_select_x}
        return [
            unbroadcast(F, passing[name](condition, grad), shape) if wanted else None
            for name, shape, wanted in zip(self.inputs[1:], shapes[1:], needed)
        ]


for _numbers in ("", "x", "y", "xy"):
    define(
        [f"_npi_select_{_numbers}".rstrip("_")],
        "x where `condition` is nonzero, and y elsewhere, all of which broadcast.",
        _Select,
        inputs=("condition", *(name for name in "xy" if name not in _numbers)),
        scalars=tuple(_numbers),
        differentiable=_numbers != "xy",
    )


@register("_npi_where")
class Where(Promoting):
    """`np.where`."""

    inputs: ClassVar[tuple[str, ...]] = ("condition", "x", "y")
    numbers: ClassVar[str] = ""  # which of x and y the scalars stand for

    def infer_dtype(self, *dtypes: DType) -> DType:
        return promoted(*dtypes[1:])

    def expand(self, F: Namespace[Any], condition: Any, *branches: Any) -> Any:
        dtype = self.infer_dtype(condition.dtype, *[x.dtype for x in branches])
        if dtype in (FLOAT16, FLOAT32) and condition.dtype != dtype:  # for the native kernel
            condition = cast(F, cast(F, condition, BOOL), dtype)
        select = getattr(F, f"_npi_select_{self.numbers}".rstrip("_"))
        numbers = dict(zip(self.numbers, self.scalar_values()))
        return select(condition, *[cast(F, x, dtype) for x in branches], **numbers)


class _WhereNumber(Where):
    scalars = ("scalar",)

    scalar: float = 0.0

    @cached_property
    def key(self) -> str:
        return f"{super().key}{is_whole(self.scalar)}"

    def infer_dtype(self, *dtypes: DType) -> DType:
        return beside_number(dtypes[1], is_whole(self.scalar))


for _name, _number, _array in (("lscalar", "x", "y"), ("rscalar", "y", "x")):
    _doc, _inputs = f"`np.where` with a number for {_number}.", ("condition", _array)
    define([f"_npi_where_{_name}"], _doc, _WhereNumber, inputs=_inputs, numbers=_number)


@register("_npi_where_scalar2")
class WhereNumbers(Where):
    """`np.where` with two numbers."""

    inputs = ("condition",)
    scalars, numbers = ("x", "y"), "xy"

    x: float = 0.0
    y: float = 0.0

    def infer_dtype(self, *dtypes: DType) -> DType:
        return FLOAT32


@register("_npi_clip")
class Clip(Composite):
    """`np.clip` between numbers."""

    same_shape = True

    a_min: float
    a_max: float

    def infer_dtype(self, data: DType) -> DType:
        bounds: Sequence[float] = [x for x in (self.a_min, self.a_max) if not math.isinf(x)]
        return beside_number(data, all(map(is_whole, bounds)))

    def expand(self, F: Namespace[Any], data: Any) -> Any:
        data = cast(F, data, self.infer_dtype(data.dtype))
        return F.clip(data, a_min=min(self.a_min, self.a_max), a_max=self.a_max)
