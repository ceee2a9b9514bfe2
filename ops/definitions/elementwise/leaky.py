"""Rectifiers that let some of the negative half through."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np

from addback.core.errors import MXNetError
from addback.core.randomness import generator
from addback.core.types import Array, Shape
from addback.ops import formula as f
from addback.ops.definitions.elementwise.special import erf
from addback.ops.operator import Op
from addback.ops.registry import register

SELU_ALPHA = 1.6732632423543772
SELU_SCALE = 1.0507009873554805


class _Leaky(Op):
    inputs = ("data", "gamma")
    floats_only = True

    act_type: Literal["elu", "gelu", "leaky", "prelu", "rrelu", "selu"] = "leaky"
    slope: float = 0.25
    lower_bound: float = 0.125
    upper_bound: float = 0.33399999141693115  # 0.334 in float32

    def input_names(self) -> tuple[str, ...]:
        return self.inputs if self.act_type == "prelu" else self.inputs[:1]

    def shapes_from_output(self, output: Shape, *inputs: Shape | None) -> Mapping[str, Shape]:
        return {"data": output}


@register("LeakyReLU")
class LeakyReLU(_Leaky):
    """The function that `act_type` names, applied to each element.

    leaky  x if x > 0, else slope * x
    prelu  x if x > 0, else gamma * x, with one gamma for each channel (axis 1) or one for all
    rrelu  x if x > 0, else mask * x
    elu    x if x > 0, else slope * (exp(x) - 1)
    selu   1.0507 * (x if x > 0, else 1.6733 * (exp(x) - 1))
    gelu   x * (1 + erf(x / sqrt(2))) / 2

    rrelu has `mask` as a second output. In training each of its elements is drawn uniformly
    between `lower_bound` and `upper_bound`, and otherwise it is their mean. Where x is NaN, so is
    its gradient.
    """

    @classmethod
    def parse(cls, attributes: Mapping[str, Any]) -> Op:  # type: ignore[override]
        op = super().parse(attributes)
        return _RandomLeakyReLU(**vars(op)) if op.act_type == "rrelu" else op

    def validate(self) -> None:
        if self.act_type == "rrelu" and not 0 <= self.upper_bound - self.lower_bound < math.inf:
            raise MXNetError(
                f"lower_bound is {self.lower_bound} and upper_bound is {self.upper_bound}, "
                "expected finite numbers in rising order"
            )

    def expected_shapes(self, shapes: Sequence[Shape | None]) -> Mapping[str, Shape]:
        if len(shapes) == 2 and shapes[0] is not None and shapes[1] is None:
            return {"gamma": shapes[0][:2][-1:]}
        return {}

    def infer_shape(self, data: Shape, gamma: Shape | None = None) -> Shape:
        if gamma is not None:
            self.gamma_shape(data, gamma)
        return data

    @staticmethod
    def gamma_shape(data: Shape, gamma: Shape) -> Shape:
        """gamma's shape at the data's rank. Unless the ranks agree, it ends on the channel axis."""
        padded = gamma
        if len(gamma) < len(data):
            padded = (1,) * (2 - len(gamma)) + gamma + (1,) * (len(data) - 2)
        if len(padded) != len(data) or any(g not in (1, n) for g, n in zip(padded, data)):
            raise MXNetError(
                f"gamma has shape {gamma}, expected {data[:2][-1:]} or (1,) "
                f"because data has shape {data}"
            )
        return padded

    def reference(self, data: Array, gamma: Array | None = None) -> Any:
        if self.act_type == "gelu":
            return _vanishing_product(_normal_cdf(data), data)
        if self.act_type in ("elu", "selu"):
            scale, alpha = self._exponential()
            return scale * np.maximum(data, 0) + scale * alpha * np.expm1(np.minimum(data, 0))
        return _leak(data, data, self._slopes(data, gamma))

    def backward(self, grad: Array, data: Array, gamma: Array | None) -> Any:
        if self.act_type == "gelu":
            density = np.exp(-0.5 * data * data) / math.sqrt(2 * math.pi)
            return grad * (_normal_cdf(data) + _vanishing_product(density, data))
        if self.act_type in ("elu", "selu"):
            scale, alpha = self._exponential()
            return scale * _leak(grad, data, alpha * np.exp(np.minimum(data, 0)))
        slopes = self._slopes(data, gamma)
        if gamma is None:
            return _leak(grad, data, slopes)
        shared = tuple(axis for axis, size in enumerate(slopes.shape) if size == 1)
        for_gamma = np.where(data > 0, 0, grad * data).sum(shared, dtype=np.float64)
        return _leak(grad, data, slopes), for_gamma

    def formula(self, data: f.Term) -> f.Term | None:
        if self.act_type in ("elu", "selu"):
            scale, alpha = self._exponential()
            return f.select(data > 0, data * scale, f.expm1(data) * (scale * alpha))
        leaky = f.select(data > 0, data, data * self.slope)
        return {"gelu": f.gelu(data), "leaky": leaky}.get(self.act_type)

    def backward_formula(self, grad: f.Term, data: f.Term) -> f.Term | None:
        if self.act_type in ("elu", "selu"):
            scale, alpha = self._exponential()
            return f.select(data > 0, grad, grad * (f.exp(data) * alpha)) * scale
        leaky = f.select(data > 0, grad, f.select(data <= 0, grad * self.slope, data))
        return {"gelu": grad * f.gelu_slope(data), "leaky": leaky}.get(self.act_type)

    def _slopes(self, data: Array, gamma: Array | None) -> Any:
        if gamma is None:
            return self.slope
        return gamma.reshape(self.gamma_shape(data.shape, gamma.shape))

    def _exponential(self) -> tuple[float, float]:
        """The factors of the whole function and of its negative half."""
        return (SELU_SCALE, SELU_ALPHA) if self.act_type == "selu" else (1.0, self.slope)


class _RandomLeakyReLU(_Leaky):
    """rrelu. It is no subclass of `LeakyReLU`, whose kernels neither draw nor give a mask."""

    name = "LeakyReLU"
    outputs = ("output", "mask")
    uses_mode = True
    is_random = True

    def reference(self, data: Array) -> Any:
        low, high = self.lower_bound, self.upper_bound
        slopes = generator().uniform(low, high, data.shape) if self.training else (low + high) / 2
        mask = np.full(data.shape, slopes, data.dtype)
        return _leak(data, data, mask), mask

    def backward(self, grad: Array, data: Array, mask: Array) -> Any:
        return _leak(grad, data, mask)


def _leak(values: Array, data: Array, slopes: Any) -> Any:
    return np.where(data > 0, values, np.where(data <= 0, values * slopes, data))  # else NaN


def _normal_cdf(x: Array) -> Any:
    return 0.5 + 0.5 * erf(x * math.sqrt(0.5))


def _vanishing_product(tail: Array, x: Array) -> Any:
    """tail * x, where the tail falls faster than x grows: 0 * inf is 0."""
    return np.where(tail == 0, tail, tail * x)
