"""Comparisons and logic. Each result has its input's dtype."""

from __future__ import annotations

from typing import Any

import numpy as np

from addback.core.types import Array
from addback.ops.definitions.elementwise.binary import Broadcast, Elementwise, WithScalar
from addback.ops.operator import Op
from addback.ops.registry import register


class _Elementwise(Elementwise):
    differentiable = False


class _Broadcast(Broadcast):
    differentiable = False


class _WithScalar(WithScalar):
    differentiable = False
    keeps_float16 = True  # so that the scalar is rounded as the elements were

    def infer_dtype(self, data: np.dtype[Any]) -> np.dtype[Any]:
        return data

    def operands(self, data: Array) -> tuple[Any, Any]:
        if data.dtype.kind != "f" and not (self.scalar % 1 == 0 and abs(self.scalar) < 2**63):
            return data.astype(np.float64), self.scalar  # truncating would make 3 equal 3.5
        if data.dtype.kind != "f":  # exact, whatever `is_int` says
            return data.astype(np.int64, copy=False), np.int64(self.scalar)
        return super().operands(data)


@register("_equal", "_Equal")
class Equal(_Elementwise):
    """1 where lhs == rhs, else 0."""

    function = np.equal


@register("broadcast_equal")
class BroadcastEqual(_Broadcast):
    """1 where lhs == rhs, else 0, with broadcasting."""

    function = np.equal


@register("_equal_scalar", "_EqualScalar")
class EqualScalar(_WithScalar):
    """1 where x == scalar, else 0."""

    function = np.equal


@register("_not_equal", "_Not_Equal")
class NotEqual(_Elementwise):
    """1 where lhs != rhs, else 0."""

    function = np.not_equal


@register("broadcast_not_equal")
class BroadcastNotEqual(_Broadcast):
    """1 where lhs != rhs, else 0, with broadcasting."""

    function = np.not_equal


@register("_not_equal_scalar", "_NotEqualScalar")
class NotEqualScalar(_WithScalar):
    """1 where x != scalar, else 0."""

    function = np.not_equal


@register("_greater", "_Greater")
class Greater(_Elementwise):
    """1 where lhs > rhs, else 0."""

    function = np.greater


@register("broadcast_greater")
class BroadcastGreater(_Broadcast):
    """1 where lhs > rhs, else 0, with broadcasting."""

    function = np.greater


@register("_greater_scalar", "_GreaterScalar")
class GreaterScalar(_WithScalar):
    """1 where x > scalar, else 0."""

    function = np.greater


@register("_greater_equal", "_Greater_Equal")
class GreaterEqual(_Elementwise):
    """1 where lhs >= rhs, else 0."""

    function = np.greater_equal


@register("broadcast_greater_equal")
class BroadcastGreaterEqual(_Broadcast):
    """1 where lhs >= rhs, else 0, with broadcasting."""

    function = np.greater_equal


@register("_greater_equal_scalar", "_GreaterEqualScalar")
class GreaterEqualScalar(_WithScalar):
    """1 where x >= scalar, else 0."""

    function = np.greater_equal


@register("_lesser", "_Lesser")
class Lesser(_Elementwise):
    """1 where lhs < rhs, else 0."""

    function = np.less


@register("broadcast_lesser")
class BroadcastLesser(_Broadcast):
    """1 where lhs < rhs, else 0, with broadcasting."""

    function = np.less


@register("_lesser_scalar", "_LesserScalar")
class LesserScalar(_WithScalar):
    """1 where x < scalar, else 0."""

    function = np.less


@register("_lesser_equal", "_Lesser_Equal")
class LesserEqual(_Elementwise):
    """1 where lhs <= rhs, else 0."""

    function = np.less_equal


@register("broadcast_lesser_equal")
class BroadcastLesserEqual(_Broadcast):
    """1 where lhs <= rhs, else 0, with broadcasting."""

    function = np.less_equal


@register("_lesser_equal_scalar", "_LesserEqualScalar")
class LesserEqualScalar(_WithScalar):
    """1 where x <= scalar, else 0."""

    function = np.less_equal


@register("_logical_and", "_Logical_And")
class LogicalAnd(_Elementwise):
    """1 where both lhs and rhs are nonzero, else 0."""

    function = np.logical_and


@register("broadcast_logical_and")
class BroadcastLogicalAnd(_Broadcast):
    """1 where both lhs and rhs are nonzero, else 0, with broadcasting."""

    function = np.logical_and


@register("_logical_and_scalar", "_LogicalAndScalar")
class LogicalAndScalar(_WithScalar):
    """1 where both x and scalar are nonzero, else 0."""

    function = np.logical_and


@register("_logical_or", "_Logical_Or")
class LogicalOr(_Elementwise):
    """1 where lhs or rhs is nonzero, else 0."""

    function = np.logical_or


@register("broadcast_logical_or")
class BroadcastLogicalOr(_Broadcast):
    """1 where lhs or rhs is nonzero, else 0, with broadcasting."""

    function = np.logical_or


@register("_logical_or_scalar", "_LogicalOrScalar")
class LogicalOrScalar(_WithScalar):
    """1 where x or scalar is nonzero, else 0."""

    function = np.logical_or


@register("_logical_xor", "_Logical_Xor")
class LogicalXor(_Elementwise):
    """1 where exactly one of lhs and rhs is nonzero, else 0."""

    function = np.logical_xor


@register("broadcast_logical_xor")
class BroadcastLogicalXor(_Broadcast):
    """1 where exactly one of lhs and rhs is nonzero, else 0, with broadcasting."""

    function = np.logical_xor


@register("_logical_xor_scalar", "_LogicalXorScalar")
class LogicalXorScalar(_WithScalar):
    """1 where exactly one of x and scalar is nonzero, else 0."""

    function = np.logical_xor


@register("logical_not")
class LogicalNot(Op):
    """1 where x is 0, else 0."""

    same_shape = True
    differentiable = False

    def reference(self, data: Array) -> Any:
        return np.logical_not(data)
