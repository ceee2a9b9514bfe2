"""Operators that end a network and start its gradient."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import Array, Shape
from addback.ops.definitions.nn.softmax import Softmax
from addback.ops.definitions.shared.counts import whole_numbers
from addback.ops.operator import Op
from addback.ops.registry import register

_ROUNDING = 1e-3  # how far a computed probability may lie outside 0 to 1


@register("SoftmaxOutput", "Softmax")
class SoftmaxOutput(Op):
    """y = softmax(data), with the gradient of cross entropy: grad_scale * (y - one_hot(label)).

    The classes are all axes but the first, or axis 1 with `multi_output`, or the last axis with
    `preserve_shape`. A label of the data's own shape holds probabilities, not class numbers.

    With `use_ignore`, a label equal to `ignore_label` gives no gradient. `smooth_alpha` moves that
    much probability from the label to the other classes. `normalization` divides the gradient by
    the number of rows ("batch") or of labels other than `ignore_label` ("valid"); unless it is
    "valid", `multi_output` also divides by the number of positions. The incoming gradient is a
    further factor only with `out_grad`. Backward refuses a label that is neither a class nor
    ignored, and a probability outside 0 to 1.
    """

    inputs = ("data", "label")
    floats_only = True
    own_dtype = ("label",)
    no_gradient = ("label",)

    grad_scale: float = 1.0
    ignore_label: float = -1.0
    multi_output: bool = False
    use_ignore: bool = False
    preserve_shape: bool = False
    normalization: Literal["null", "batch", "valid"] = "null"
    out_grad: bool = False
    smooth_alpha: float = 0.0

    @classmethod
    def parse(cls, attributes: Mapping[str, Any]) -> SoftmaxOutput:
        op = super().parse(attributes)
        return _WeightedSoftmaxOutput(**vars(op)) if op.out_grad else op

    def validate(self) -> None:
        if not abs(self.ignore_label) < 2**63:
            raise MXNetError(f"ignore_label is {self.ignore_label}, expected a class number")
        if not 0 <= self.smooth_alpha <= 1:
            raise MXNetError(f"smooth_alpha is {self.smooth_alpha}, expected from 0 to 1")
        if self.smooth_alpha and self.multi_output:
            raise MXNetError("smooth_alpha is not supported with multi_output")

    def blocks(self, data: Shape) -> tuple[int, int, int]:
        """The data's shape as (rows, classes, positions)."""
        if len(data) < (1 if self.preserve_shape and not self.multi_output else 2):
            raise MXNetError(f"data has shape {data}, expected a batch axis and a class axis")
        if self.multi_output:
            return data[0], data[1], math.prod(data[2:])
        cut = -1 if self.preserve_shape else 1
        return math.prod(data[:cut]), math.prod(data[cut:]), 1

    def parameter_shapes(self, data: Shape) -> Mapping[str, Shape]:
        rows, _, positions = self.blocks(data)
        return {"label": (rows, positions) if self.multi_output else data[:-1] or (1,)}

    def expected_shapes(self, shapes: Sequence[Shape | None]) -> Mapping[str, Shape]:
        if len(shapes) == 2 and shapes[0] and shapes[1]:
            data, label = shapes[0], shapes[1]
            others = [(data[0], *data[2:]), (data[0], 1, *data[2:])] if self.multi_output else []
            if label == data or label in (others or [self.blocks(data)[:1]]):
                return {"label": label}
        return super().expected_shapes(shapes)

    def infer_shape(self, data: Shape, label: Shape) -> Shape:
        if label == data and (self.use_ignore or self.smooth_alpha or self.normalization != "null"):
            raise MXNetError(
                "use_ignore, smooth_alpha and normalization need class numbers, "
                f"but a label of the data's shape {data} holds probabilities"
            )
        return data

    def reference(self, data: Array, label: Array) -> Any:
        return Softmax(axis=1).reference(data.reshape(self.blocks(data.shape)))

    def backward(self, output: Array, label: Array) -> Any:
        if label.shape == output.shape:
            return (output - _probabilities(label)) * self.grad_scale
        rows, classes, positions = self.blocks(output.shape)
        if label.size != rows * positions:
            raise MXNetError(
                f"label has shape {label.shape}, but data of shape {output.shape} makes {rows} "
                "rows; set preserve_shape or multi_output, or give one label for each row"
            )
        numbers, counted = self._class_numbers(label.reshape(rows, 1, positions), classes)
        result = output.reshape(rows, classes, positions)
        on, off = 1 - self.smooth_alpha, self.smooth_alpha / max(classes - 1, 1)
        result = np.where(numbers == np.arange(classes)[:, None], result - on, result - off)
        if self.use_ignore:
            result = np.where(counted, result, 0)
        divisors = {"null": positions, "batch": rows * positions, "valid": int(counted.sum())}
        scale = self.grad_scale / max(divisors[self.normalization], 1)
        return (result * scale).reshape(output.shape)

    def _class_numbers(self, label: Array, classes: int) -> tuple[Array, Array]:
        """The labels as integers, and where they differ from `ignore_label`."""
        ignored = int(self.ignore_label)
        counted = np.trunc(label.astype(np.float64)) != ignored
        if not self.use_ignore and not 0 <= ignored < classes and not counted.all():
            raise MXNetError(
                f"label holds {ignored}, expected from 0 to {classes - 1}; "
                "ignore_label counts only with use_ignore=True"
            )
        numbers = np.full(label.shape, ignored, np.int64)
        numbers[counted] = whole_numbers("label", label[counted], 0, classes - 1)
        return numbers, counted


def _probabilities(label: Array) -> Array:
    outside = ~((label >= -_ROUNDING) & (label <= 1 + _ROUNDING))
    if outside.any():
        raise MXNetError(
            f"label holds {label[outside][0]}, expected from 0 to 1: "
            f"a label of the data's shape {label.shape} holds probabilities"
        )
    return label


class _WeightedSoftmaxOutput(SoftmaxOutput):
    """With `out_grad`. A class of its own, because a rule's signature says what it reads."""

    def backward(self, grad: Array, output: Array, label: Array) -> Any:  # type: ignore[override]
        return super().backward(output, label) * grad


class _Loss(Op):
    same_shape = True

    def reference(self, data: Array) -> Any:
        return data


@register("MakeLoss")
class MakeLoss(_Loss):
    """y = x, with the gradient `grad_scale` whatever gradient comes in.

    `normalization` divides it by the size of axis 0 ("batch"), or by the number of elements above
    `valid_thresh` ("valid").
    """

    floats_only = True

    grad_scale: float = 1.0
    valid_thresh: float = 0.0
    normalization: Literal["null", "batch", "valid"] = "null"

    def backward(self, data: Array) -> Any:
        count = 1
        if self.normalization == "valid":
            count = int(np.count_nonzero(data > self.valid_thresh))
        elif self.normalization == "batch" and data.ndim:
            count = len(data)
        return np.full(data.shape, self.grad_scale / max(count, 1), data.dtype)


@register("make_loss")
class PlainLoss(_Loss):
    """y = x, with the gradient 1 whatever gradient comes in."""

    keeps_zero = True

    def gradient(self, F: Any, shapes: tuple[Shape, ...], dtypes: tuple[Any, ...]) -> Any:
        return F._full(shape=shapes[0], dtype=dtypes[0], value=1)
