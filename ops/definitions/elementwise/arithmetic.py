"""Addition, subtraction, multiplication and division."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from addback.core.errors import MXNetError
from addback.core.spec import CSR, DENSE, ROW_SPARSE, Spec
from addback.core.types import Array, Shape
from addback.ops import formula as f
from addback.ops.definitions.elementwise.binary import BinaryOp, Broadcast, Elementwise, WithScalar
from addback.ops.definitions.shared.broadcasting import unbroadcast
from addback.ops.gradient import Namespace
from addback.ops.operator import Op
from addback.ops.registry import register

Shapes = tuple[Shape, ...]
DTypes = tuple[np.dtype[Any], ...]
Needed = tuple[bool, ...]

_FLOAT32_MAX = 3.4e38


def divide(lhs: Any, rhs: Any) -> Any:
    """True division of floats. Integers round towards zero, and give 0 where rhs is 0."""
    if lhs.dtype.kind == "f":
        return lhs / rhs
    return (lhs - np.fmod(lhs, rhs)) // rhs


def _cast(F: Namespace[Any], array: Any, dtype: np.dtype[Any]) -> Any:
    """A gradient has its input's dtype, even where the output's is wider."""
    return array if array.dtype == dtype else F.Cast(array, dtype=dtype)


class _Add(BinaryOp):
    function, term = np.add, operator.add

    def gradient(self, F: Namespace[Any], grad: Any, shapes: Shapes, needed: Needed) -> Any:
        return [unbroadcast(F, grad, s) if wanted else None for s, wanted in zip(shapes, needed)]


class _Sub(BinaryOp):
    function, term = np.subtract, operator.sub

    def gradient(self, F: Namespace[Any], grad: Any, shapes: Shapes, needed: Needed) -> Any:
        return (
            unbroadcast(F, grad, shapes[0]) if needed[0] else None,
            F.negative(unbroadcast(F, grad, shapes[1])) if needed[1] else None,
        )


class _Mul(BinaryOp):
    function, term = np.multiply, operator.mul

    def gradient(self, F: Namespace[Any], grad: Any, lhs: Any, rhs: Any, needed: Needed) -> Any:
        multiply = F.elemwise_mul if lhs.shape == rhs.shape else F.broadcast_mul
        return (
            unbroadcast(F, multiply(grad, rhs), lhs.shape) if needed[0] else None,
            unbroadcast(F, multiply(grad, lhs), rhs.shape) if needed[1] else None,
        )


class _Div(BinaryOp):
    function, term = divide, operator.truediv

    def gradient(self, F: Namespace[Any], grad: Any, lhs: Any, rhs: Any, needed: Needed) -> Any:
        over = F.elemwise_div if lhs.shape == rhs.shape else F.broadcast_div
        scaled, for_rhs = over(grad, rhs), None
        if needed[1]:
            product = F.elemwise_mul(scaled, over(lhs, rhs))
            for_rhs = F.negative(unbroadcast(F, product, rhs.shape))
        return unbroadcast(F, scaled, lhs.shape) if needed[0] else None, for_rhs


class _ScalesCsr(Broadcast):
    def infer_storage(self, lhs: Spec, rhs: Spec) -> str:
        if lhs.stype != CSR or rhs.is_sparse or self.infer_shape(lhs.shape, rhs.shape) != lhs.shape:
            return DENSE
        return CSR if isinstance(self, _Mul) or 1 in (1, 1, *rhs.shape)[-2:] else DENSE


@register("elemwise_add", "_add", "_plus", "_Plus", "_grad_add")
class ElemwiseAdd(_Add, Elementwise):
    """y = lhs + rhs."""

    keeps_zero = True


@register("broadcast_add", "broadcast_plus")
class BroadcastAdd(_Add, Broadcast):
    """y = lhs + rhs, with broadcasting."""


@register("elemwise_sub", "_sub", "_minus", "_Minus")
class ElemwiseSub(_Sub, Elementwise):
    """y = lhs - rhs."""

    keeps_zero = True


@register("broadcast_sub", "broadcast_minus")
class BroadcastSub(_Sub, Broadcast):
    """y = lhs - rhs, with broadcasting."""


@register("elemwise_mul", "_mul", "_Mul")
class ElemwiseMul(_Mul, Elementwise):
    """y = lhs * rhs. With one sparse operand and a dense one, y stores what the sparse one does."""

    keeps_zero = True

    def infer_storage(self, lhs: Spec, rhs: Spec) -> str:
        stypes = {lhs.stype, rhs.stype} - {DENSE}
        return stypes.pop() if len(stypes) == 1 else DENSE


@register("broadcast_mul")
class BroadcastMul(_Mul, _ScalesCsr):
    """y = lhs * rhs, with broadcasting. A CSR lhs stays so if rhs is a dense row or column."""


@register("elemwise_div", "_div", "_Div")
class ElemwiseDiv(_Div, Elementwise):
    """y = lhs / rhs. Integers round towards zero, and x / 0 is 0 for them."""


@register("broadcast_div")
class BroadcastDiv(_Div, _ScalesCsr):
    """y = lhs / rhs, with broadcasting. Integers round towards zero, and x / 0 is 0 for them.

    A CSR lhs stays so if rhs is a dense row or column.
    """


@register("_plus_scalar", "_PlusScalar")
class PlusScalar(WithScalar):
    """y = x + scalar. For integer data the scalar is truncated first."""

    function, term = np.add, operator.add

    @property
    def keeps_zero(self) -> bool:  # type: ignore[override]
        return self.scalar == 0

    def gradient(self, F: Namespace[Any], grad: Any, dtypes: DTypes) -> Any:
        return _cast(F, grad, dtypes[0])


@register("_minus_scalar", "_MinusScalar")
class MinusScalar(WithScalar):
    """y = x - scalar. For integer data the scalar is truncated first."""

    function, term = np.subtract, operator.sub

    @property
    def keeps_zero(self) -> bool:  # type: ignore[override]
        return self.scalar == 0

    def gradient(self, F: Namespace[Any], grad: Any, dtypes: DTypes) -> Any:
        return _cast(F, grad, dtypes[0])


@register("_rminus_scalar", "_RMinusScalar")
class RMinusScalar(WithScalar):
    """y = scalar - x. For integer data the scalar is truncated first."""

    function, term = np.subtract, operator.sub
    scalar_first = True

    def gradient(self, F: Namespace[Any], grad: Any, dtypes: DTypes) -> Any:
        return _cast(F, F.negative(grad), dtypes[0])


@register("_mul_scalar", "_MulScalar")
class MulScalar(WithScalar):
    """y = x * scalar. For integer data the scalar is truncated first."""

    function, term = np.multiply, operator.mul

    @property
    def keeps_zero(self) -> bool:  # type: ignore[override]
        return abs(self.scalar) < _FLOAT32_MAX

    def gradient(self, F: Namespace[Any], grad: Any, dtypes: DTypes) -> Any:
        return _cast(F, F._mul_scalar(grad, scalar=self.exact("scalar")), dtypes[0])


@register("_div_scalar", "_DivScalar")
class DivScalar(WithScalar):
    """y = x / scalar. For integer data the scalar is truncated first."""

    function, term = divide, operator.truediv

    @property
    def keeps_zero(self) -> bool:  # type: ignore[override]
        return abs(self.scalar) > 1 / _FLOAT32_MAX

    def gradient(self, F: Namespace[Any], grad: Any, dtypes: DTypes) -> Any:
        return _cast(F, F._div_scalar(grad, scalar=self.exact("scalar")), dtypes[0])


@register("_rdiv_scalar", "_RDivScalar")
class RDivScalar(WithScalar):
    """y = scalar / x. For integer data the scalar is truncated first."""

    function, term = divide, operator.truediv
    scalar_first = True

    def gradient(self, F: Namespace[Any], grad: Any, data: Any) -> Any:
        divisor = _cast(F, data, grad.dtype)
        slope = F._rdiv_scalar(divisor, scalar=-self.exact("scalar"))
        return _cast(F, F.elemwise_mul(F.elemwise_div(grad, divisor), slope), data.dtype)


@register("add_n", "ElementWiseSum")
class AddN(Op):
    """y = the sum of all inputs, which have one shape."""

    variadic = "num_args"
    same_shape = True

    num_args: int

    def validate(self) -> None:
        if self.num_args < 1:
            raise MXNetError("takes at least one input")

    def infer_storage(self, *inputs: Spec) -> str:
        return ROW_SPARSE if {x.stype for x in inputs} == {ROW_SPARSE} else DENSE

    def reference(self, *arrays: Array) -> Any:
        return sum(arrays[1:], arrays[0])

    def formula(self, inputs: list[f.Term]) -> f.Term:
        return sum(inputs[1:], inputs[0])

    def gradient(self, grad: Any) -> Any:
        return [grad] * self.num_args
