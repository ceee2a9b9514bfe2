"""Comparisons and logic. Each result has its input's dtype."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from addback.core.types import Array
from addback.ops import formula as f
from addback.ops.definitions.elementwise.binary import Broadcast, Elementwise, Forms, WithScalar
from addback.ops.operator import Op
from addback.ops.registry import register


class _Elementwise(Elementwise):
    differentiable = False


class _Broadcast(Broadcast):
    differentiable = False


class _WithScalar(WithScalar):
    differentiable = False
    keeps_float16 = True  # so that the scalar is rounded as the elements were

    @property
    def keeps_zero(self) -> bool:  # type: ignore[override]
        # A tiny scalar is 0 in a narrow dtype, and not in a wide one.
        rounded = self.scalar if abs(self.scalar) > 1e-7 else 0.0
        is_comparison = "logical" not in self.name
        return is_comparison and not any(
            type(self).function(0.0, x) for x in (self.scalar, rounded)
        )

    def infer_dtype(self, data: np.dtype[Any]) -> np.dtype[Any]:
        return data

    def operands(self, data: Array) -> tuple[Any, Any]:
        if data.dtype.kind == "f":
            return super().operands(data)
        scalar = self.exact("scalar")
        if not -(2**63) <= scalar < 2**63:  # even the elements that would round to it differ
            return data.astype(np.float64), scalar * np.inf
        if scalar % 1:
            return data.astype(np.float64), scalar  # truncating would make 3 equal 3.5
        return data.astype(np.int64, copy=False), np.int64(scalar)  # whatever `is_int` says


# name: (where it gives 1, the function, its formula)
_CONDITIONS: dict[str, tuple[str, Any, Callable[[f.Term, f.Term], f.Term]]] = {
    "equal": ("{} == {}", np.equal, lambda a, b: f.equal(a, b)),
    "not_equal": ("{} != {}", np.not_equal, lambda a, b: 1 - f.equal(a, b)),
    "greater": ("{} > {}", np.greater, operator.gt),
    "greater_equal": ("{} >= {}", np.greater_equal, operator.ge),
    "lesser": ("{} < {}", np.less, operator.lt),
    "lesser_equal": ("{} <= {}", np.less_equal, operator.le),
    "logical_and": (
        "both {} and {} are nonzero",
        np.logical_and,
        lambda a, b: f.select(a, f.nonzero(b), 0),
    ),
    "logical_or": ("{} or {} is nonzero", np.logical_or, lambda a, b: f.select(a, 1, f.nonzero(b))),
    "logical_xor": (
        "exactly one of {} and {} is nonzero",
        np.logical_xor,
        lambda a, b: abs(f.equal(a, 0) - f.equal(b, 0)),
    ),
}
_FORMS = Forms(_Elementwise, _Broadcast, _WithScalar)

for _name, (_condition, _function, _term) in _CONDITIONS.items():
    _FORMS.define(_name, f"1 where {_condition}, else 0", function=_function, term=_term)


@register("logical_not")
class LogicalNot(Op):
    """1 where x is 0, else 0."""

    same_shape = True
    differentiable = False

    def reference(self, data: Array) -> Any:
        return np.logical_not(data)

    def formula(self, data: f.Term) -> f.Term:
        return f.equal(data, 0)
