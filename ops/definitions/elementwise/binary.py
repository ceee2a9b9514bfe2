"""The three forms of an operator of two operands: same shapes, broadcast, and with a scalar."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import Array, Shape
from addback.ops import formula as f
from addback.ops.definitions.shared.booleans import as_booleans, as_number
from addback.ops.definitions.shared.integers import KeepsIntegers
from addback.ops.definitions.shared.templates import define
from addback.ops.operator import Op


class BinaryOp(Op):
    """Applies `function` to two operands. A subclass says where they come from."""

    function: ClassVar[Callable[..., Any]]
    term: ClassVar[Callable[..., f.Term]]  # it, as a formula


class Elementwise(BinaryOp):
    inputs = ("lhs", "rhs")
    same_shape = True

    def reference(self, lhs: Array, rhs: Array) -> Any:
        return type(self).function(as_number(lhs), as_number(rhs))

    def formula(self, lhs: f.Term, rhs: f.Term) -> f.Term:
        return type(self).term(lhs, rhs)


class Broadcast(Elementwise):
    same_shape = False

    def infer_shape(self, lhs: Shape, rhs: Shape) -> Shape:
        rank = max(len(lhs), len(rhs))
        pairs = list(zip((1,) * (rank - len(lhs)) + lhs, (1,) * (rank - len(rhs)) + rhs))
        if any(a != b and 1 not in (a, b) for a, b in pairs):
            raise MXNetError(f"shapes {lhs} and {rhs} cannot be broadcast together")
        return tuple(b if a == 1 else a for a, b in pairs)


class WithScalar(BinaryOp, KeepsIntegers):
    same_shape = True
    scalars = ("scalar",)
    scalar_first: ClassVar[bool] = False

    scalar: float = 1.0
    is_int: bool = True  # whether integer data truncates the scalar

    def infer_dtype(self, data: np.dtype[Any]) -> np.dtype[Any]:
        return data if data.kind == "f" or self.is_int else np.dtype("float64")

    def operands(self, data: Array) -> tuple[Any, Any]:
        """The array and the scalar, in one dtype."""
        if data.dtype.kind == "f":
            return data, data.dtype.type(self.scalar)
        if not self.is_int:
            return data.astype(np.float64), np.float64(self.scalar)
        if not -(2**63) <= self.exact("scalar") < 2**63:
            raise MXNetError(f"scalar {self.scalar} cannot be combined with dtype {data.dtype}")
        scalar = np.int64(int(self.exact("scalar")))
        if data.dtype.kind != "b" and type(self).function in (np.add, np.subtract, np.multiply):
            # These wrap to the same result in the array's own dtype, without a wide copy of it.
            return data, scalar.astype(data.dtype)
        return data.astype(np.int64, copy=False), scalar

    def reference(self, data: Array) -> Any:
        array, scalar = self.operands(data)
        function = type(self).function
        result = function(scalar, array) if self.scalar_first else function(array, scalar)
        return as_booleans(result) if self.infer_dtype(data.dtype).kind == "b" else result

    def terms(self, data: f.Term) -> tuple[f.Term, f.Term]:
        """The left operand and the right one."""
        return (
            (f.as_term(self.scalar), data) if self.scalar_first else (data, f.as_term(self.scalar))
        )

    def formula(self, data: f.Term) -> f.Term:
        return type(self).term(*self.terms(data))


class Forms(NamedTuple):
    """The base class of each form, for functions that share a gradient rule."""

    elementwise: type[Elementwise]
    broadcast: type[Broadcast]
    with_scalar: type[WithScalar]

    def define(
        self, name: str, summary: str, note: str = "", reflected: bool = False, **members: Any
    ) -> None:
        """Register `_NAME`, `broadcast_NAME`, `_NAME_scalar` and, if `reflected`, `_rNAME_scalar`.

        Their docstrings are `summary`, with the operands in place of each {}, and then `note`.
        """

        def doc(lhs: str, rhs: str, manner: str = "") -> str:
            return f"{summary.format(lhs, rhs)}{manner}. {note}".rstrip()

        # The aliases are capitalized: `_Not_Equal`, but `_NotEqualScalar`.
        alias = name.title()
        scalar_alias = alias.replace("_", "") + "Scalar"
        define([f"_{name}", f"_{alias}"], doc("lhs", "rhs"), self.elementwise, **members)
        names = [f"broadcast_{name}"]
        define(names, doc("lhs", "rhs", ", with broadcasting"), self.broadcast, **members)
        names = [f"_{name}_scalar", f"_{scalar_alias}"]
        define(names, doc("x", "scalar"), self.with_scalar, **members)
        if reflected:
            names = [f"_r{name}_scalar", f"_R{scalar_alias}"]
            define(names, doc("scalar", "x"), self.with_scalar, scalar_first=True, **members)
