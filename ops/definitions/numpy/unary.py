"""Elementwise functions of one operand."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from addback.core.types import Array, DType
from addback.ops.composite import Composite, cast
from addback.ops.definitions.numpy.pairwise import whole
from addback.ops.definitions.numpy.promotion import BOOL, as_numbers, floating
from addback.ops.definitions.shared.booleans import as_number
from addback.ops.definitions.shared.templates import define
from addback.ops.gradient import Namespace
from addback.ops.operator import Op
from addback.ops.registry import register

# They give float32 for integers.
_OF_FLOATS = """
    arccos arccosh arcsin arcsinh arctan arctanh cbrt cos cosh degrees exp expm1 log log10 log1p
    log2 radians sin sinh sqrt tan tanh
""".split()  # noqa: SIM905
_OF_ANY = ("ceil", "fix", "floor", "negative", "reciprocal", "sign", "square", "trunc")
_TESTS: dict[str, Callable[[Namespace[Any], Any], Any]] = {
    "logical_not": lambda F, x: F.logical_not(x),
    "isnan": lambda F, x: F._not_equal(x, x),
    "isinf": lambda F, x: F._equal_scalar(F.abs(x), scalar=math.inf),
    "isposinf": lambda F, x: F._equal_scalar(x, scalar=math.inf),
    "isneginf": lambda F, x: F._equal_scalar(x, scalar=-math.inf),
    "isfinite": lambda F, x: F._lesser_scalar(F.abs(x), scalar=math.inf),
}


class _Renamed(Composite):
    inputs = ("x",)
    same_shape = True
    operator: ClassVar[str]

    def expand(self, F: Namespace[Any], x: Any) -> Any:
        return getattr(F, self.operator)(x)


class _OfFloats(_Renamed):
    def infer_dtype(self, x: DType) -> DType:
        return floating(x)

    def expand(self, F: Namespace[Any], x: Any) -> Any:
        return super().expand(F, cast(F, x, floating(x.dtype)))


class _Testing(Composite):
    inputs = ("x",)
    same_shape = True
    differentiable = False
    test: ClassVar[Callable[[Namespace[Any], Any], Any]]

    def infer_dtype(self, x: DType) -> DType:
        return BOOL

    def expand(self, F: Namespace[Any], x: Any) -> Any:
        return type(self).test(F, cast(F, x, as_numbers(x.dtype)))


@register("_npi_around")
class Around(Op):
    """`np.around`. Halves are rounded to the even neighbour."""

    inputs = ("x",)
    is_literal = same_shape = True
    differentiable = False

    decimals: int = 0

    def reference(self, x: Array) -> Any:
        if x.dtype.kind != "f" or self.decimals <= 0:
            return np.around(as_number(x), self.decimals)
        rounded = np.around(x, self.decimals)  # which scales x, and so may overflow
        return np.where(np.isfinite(rounded), rounded, x)


@register("_npi_bitwise_not")
class BitwiseNot(Op):
    """`np.invert`."""

    inputs = ("x",)
    is_literal = same_shape = True
    differentiable = False

    def infer_dtype(self, x: DType) -> DType:
        return whole(x)

    def reference(self, x: Array) -> Any:
        return ~x


@register("_npi_nan_to_num")
class NanToNum(Op):
    """`np.nan_to_num`. What it replaces gets no gradient."""

    is_literal = same_shape = keeps_float16 = True
    hints = ("copy",)

    nan: float = 0.0
    posinf: float | None = None
    neginf: float | None = None

    def reference(self, data: Array) -> Any:
        return np.nan_to_num(data, nan=self.nan, posinf=self.posinf, neginf=self.neginf)

    def backward(self, grad: Array, data: Array) -> Any:
        return np.where(np.isfinite(data), grad, 0)


for _name in _OF_FLOATS:
    define([f"_npi_{_name}"], f"`np.{_name}`.", _OfFloats, operator=_name)
for _name in _OF_ANY:
    define([f"_npi_{_name}"], f"`np.{_name}`.", _Renamed, operator=_name)
for _name, _test in _TESTS.items():
    define([f"_npi_{_name}"], f"`np.{_name}`.", _Testing, test=_test)
define(["_npi_absolute", "_npi_abs"], "`np.absolute`.", _Renamed, operator="abs")
define(["_npi_rint"], "`np.rint`.", _Renamed, operator="_npi_around")
define(["_np_copy"], "`np.copy`.", _Renamed, operator="_copy", inputs=("a",))
define(["_npx_relu"], "`npx.relu`.", _Renamed, operator="relu", inputs=("data",))
define(["_npx_sigmoid"], "`npx.sigmoid`.", _OfFloats, operator="sigmoid", inputs=("data",))
