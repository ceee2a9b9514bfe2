"""Output layers whose gradient is that of a regression loss or a hinge loss."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import Array, Shape
from addback.ops.definitions.elementwise.activation import Sigmoid
from addback.ops.definitions.shared.counts import whole_numbers
from addback.ops.operator import Op
from addback.ops.registry import register


class _Output(Op):
    inputs = ("data", "label")
    floats_only = True
    own_dtype = no_gradient = ("label",)

    def reference(self, data: Array, label: Array) -> Any:
        return data


class _Regression(_Output):
    grad_scale: float = 1.0

    @classmethod
    def ignores(cls, attribute: str) -> bool:
        """MXNet's regression outputs take any attribute too."""
        return attribute not in cls.inputs

    def parameter_shapes(self, data: Shape) -> Mapping[str, Shape]:
        return {"label": data[:1] if data[1:] == (1,) else data}

    def expected_shapes(self, shapes: Sequence[Shape | None]) -> Mapping[str, Shape]:
        if len(shapes) == 2 and shapes[0] and shapes[1]:
            data, label = shapes[0], shapes[1]
            if data[0] == label[0] and math.prod(data) == math.prod(label):
                return {"label": label}
        return super().expected_shapes(shapes)

    def slope(self, error: Array) -> Any:
        return error

    def backward(self, output: Array, label: Array) -> Any:
        error = output - label.reshape(output.shape).astype(output.dtype)
        return self.slope(error) * (self.grad_scale / max(math.prod(output.shape[1:]), 1))


@register("LinearRegressionOutput")
class LinearRegressionOutput(_Regression):
    """y = x, with the gradient of squared error whatever gradient comes in:
    grad_scale * (y - label) / (the number of elements in one sample)."""


@register("LogisticRegressionOutput")
class LogisticRegressionOutput(_Regression):
    """y = sigmoid(x), with the gradient of binary cross entropy whatever gradient comes in:
    grad_scale * (y - label) / (the number of elements in one sample)."""

    def reference(self, data: Array, label: Array) -> Any:
        return Sigmoid().reference(data)


@register("MAERegressionOutput")
class MAERegressionOutput(_Regression):
    """y = x, with the gradient of absolute error whatever gradient comes in:
    grad_scale * (1 if y > label, else -1) / (the number of elements in one sample)."""

    def slope(self, error: Array) -> Any:
        return np.where(error == 0, -1, np.sign(error))


@register("SVMOutput")
class SVMOutput(_Output):
    """y = x, with the gradient of a one-against-all hinge loss whatever gradient comes in.

    The loss is regularization_coefficient * sum(max(margin - s * x, 0) ** 2), without the square
    if `use_linear`. s is 1 for the label's class along the last axis, and -1 for the others.
    """

    margin: float = 1.0
    regularization_coefficient: float = 1.0
    use_linear: bool = False

    def parameter_shapes(self, data: Shape) -> Mapping[str, Shape]:
        if len(data) < 2:
            raise MXNetError(f"data has shape {data}, expected a batch axis and a class axis")
        return {"label": data[:-1]}

    def backward(self, output: Array, label: Array) -> Any:
        classes = output.shape[-1]
        is_label = whole_numbers("label", label, 0, classes - 1)[..., None] == np.arange(classes)
        signs = np.where(is_label, 1, -1).astype(output.dtype)
        shortfall = np.maximum(self.margin - signs * output, 0)
        slope = np.sign(shortfall) if self.use_linear else 2 * shortfall
        return -self.regularization_coefficient * signs * slope
