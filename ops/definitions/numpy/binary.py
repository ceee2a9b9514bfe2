"""Arithmetic and comparisons of two operands, which broadcast and may differ in dtype."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar

from addback.core.errors import BadType
from addback.core.types import FLOAT64, DType
from addback.ops.composite import Composite, cast
from addback.ops.definitions.numpy.promotion import (
    BOOL,
    Promoting,
    as_numbers,
    beside_number,
    floating,
    promoted,
)
from addback.ops.definitions.shared.templates import define
from addback.ops.gradient import Namespace
from addback.ops.python_operators import ARITHMETIC, COMPARISONS, FUNCTIONS, Binary

_LOGICAL = {"elemwise_add": "logical_or", "elemwise_mul": "logical_and"}


class _OfArrays(Promoting):
    inputs = ("lhs", "rhs")
    forms: ClassVar[Binary]
    gives: ClassVar[Callable[[DType], DType]]  # from the dtype in which the operands meet

    def infer_dtype(self, *dtypes: DType) -> DType:
        common = promoted(*dtypes)
        if common == BOOL and self.forms is ARITHMETIC["sub"]:
            raise BadType("booleans cannot be subtracted; use != or logical_xor")
        return type(self).gives(common)

    def expand(self, F: Namespace[Any], lhs: Any, rhs: Any) -> Any:
        common, forms = promoted(lhs.dtype, rhs.dtype), self.forms
        result = type(self).gives(common)
        if common == BOOL and forms.same_shape in _LOGICAL:
            forms = FUNCTIONS[_LOGICAL[forms.same_shape]]
        dtype = as_numbers(common if result == BOOL else result)
        if result == BOOL and {lhs.dtype.kind, rhs.dtype.kind} == {"i", "f"}:
            dtype = FLOAT64  # or two different integers could equal one float
        operator = forms.same_shape if lhs.shape == rhs.shape else forms.broadcast
        y = getattr(F, operator)(cast(F, lhs, dtype), cast(F, rhs, dtype))
        # The remainders of integers have no gradient, as in MXNet.
        return F.BlockGrad(y) if forms is ARITHMETIC["mod"] and dtype.kind != "f" else y


class _WithScalar(Composite):
    same_shape = True
    scalars = ("scalar",)
    operator: ClassVar[str]
    gives: ClassVar[Callable[[DType], DType]]

    scalar: float = 1.0
    is_int: bool = True

    def infer_dtype(self, data: DType) -> DType:
        return type(self).gives(beside_number(data, self.is_int))

    def expand(self, F: Namespace[Any], data: Any) -> Any:
        result = self.infer_dtype(data.dtype)
        # A comparison is exact for integers and any scalar as it is.
        data = cast(F, data, as_numbers(data.dtype) if result == BOOL else result)
        return getattr(F, self.operator)(data, scalar=self.scalar)


def _define(name: str, forms: Binary, gives: Callable[[DType], DType], reflects: bool) -> None:
    members = {"gives": gives, "differentiable": gives is not _boolean}
    define([f"_npi_{name}"], f"`np.{name}`.", _OfArrays, forms=forms, **members)
    scalar_forms = {name: forms.scalar} | ({f"r{name}": forms.reflected} if reflects else {})
    for own, operator in scalar_forms.items():
        doc = f"`np.{name}` with a number."
        define([f"_npi_{own}_scalar"], doc, _WithScalar, operator=operator, **members)


def _boolean(dtype: DType) -> DType:
    return BOOL


def _same(dtype: DType) -> DType:
    return dtype


for _name, _key in {
    "add": "add",
    "subtract": "sub",
    "multiply": "mul",
    "mod": "mod",
    "power": "pow",
}.items():
    _define(_name, ARITHMETIC[_key], _same, reflects=_key not in ("add", "mul"))
_define("true_divide", ARITHMETIC["truediv"], floating, reflects=True)
_define("hypot", FUNCTIONS["hypot"], floating, reflects=False)
for _name in ("maximum", "minimum"):
    _define(_name, FUNCTIONS[_name], _same, reflects=False)
for _name in ("logical_and", "logical_or", "logical_xor"):
    _define(_name, FUNCTIONS[_name], _boolean, reflects=False)
for _name, _key in {
    "equal": "eq",
    "not_equal": "ne",
    "greater": "gt",
    "greater_equal": "ge",
    "less": "lt",
    "less_equal": "le",
}.items():
    _define(_name, COMPARISONS[_key], _boolean, reflects=False)
