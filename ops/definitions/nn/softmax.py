"""Softmax and its relatives."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar, Literal

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import FLOAT64, Array, DType, Shape
from addback.ops.definitions.shared.axes import normalize_axis
from addback.ops.definitions.shared.counts import whole_numbers
from addback.ops.definitions.shared.sums import total
from addback.ops.operator import Op
from addback.ops.registry import register


class AnySoftmax(Op):
    floats_only = True

    axis: int = -1
    temperature: float | None = None
    dtype: DType | None = None
    use_length: bool | None = False

    def validate(self) -> None:
        if self.use_length and "length" not in self.inputs:
            raise MXNetError("use_length=True is not supported")
        if not abs(self.divisor) > 0:
            raise MXNetError(f"temperature is {self.temperature}, expected a number other than 0")
        if self.dtype is not None and self.dtype.kind != "f":
            raise MXNetError(f"dtype is {self.dtype}, expected float16, float32 or float64")

    def input_names(self) -> tuple[str, ...]:
        return self.inputs if self.use_length else ("data",)

    def infer_shape(self, data: Shape, *length: Shape) -> Shape:
        normalize_axis(self.axis, data)
        return data

    def infer_dtype(self, data: DType, *length: DType) -> DType:
        return data if self.dtype is None else self.dtype

    @property
    def divisor(self) -> float:
        return 1.0 if self.temperature is None else self.temperature

    def shifted(self, data: Array) -> Any:
        """x / temperature, less its maximum so that exp cannot overflow."""
        if self.dtype is not None and self.dtype == FLOAT64:
            data = data.astype(FLOAT64)
        if self.divisor < 0:
            data = -data
        return (data - data.max(self.axis, keepdims=True, initial=-np.inf)) / abs(self.divisor)


@register("softmax")
class Softmax(AnySoftmax):
    """y = exp(x / temperature) / sum(exp(x / temperature)) along `axis`.

    With `use_length`, only the first `length` elements along `axis` take part, and the others
    give 0. `length` has the data's shape without that axis.
    """

    inputs: ClassVar[tuple[str, ...]] = ("data", "length")

    @classmethod
    def parse(cls, attributes: Mapping[str, Any]) -> Op:  # type: ignore[override]
        op = super().parse(attributes)
        return MaskedSoftmax(**vars(op)) if op.use_length else op

    def reference(self, data: Array) -> Any:
        e = np.exp(self.shifted(data))
        return e / total(e, (self.axis,))

    def backward(self, grad: Array, output: Array) -> Any:
        return (output * (grad - total(grad * output, (self.axis,)))) / self.divisor


class MaskedSoftmax(AnySoftmax):
    """With `use_length`. It is no subclass of `Softmax`, whose kernels read whole rows."""

    name = "softmax"
    inputs = Softmax.inputs
    own_dtype = no_gradient = ("length",)

    def parameter_shapes(self, data: Shape) -> Mapping[str, Shape]:
        axis = normalize_axis(self.axis, data)
        return {"length": data[:axis] + data[axis + 1 :] or (1,)}

    def reference(self, data: Array, length: Array) -> Any:
        inside = self._inside(data.shape, length)
        lowest = -np.inf if self.divisor > 0 else np.inf
        return np.where(inside, self._plain().reference(np.where(inside, data, lowest)), 0)

    def backward(self, grad: Array, output: Array, length: Array) -> Any:
        inside = self._inside(output.shape, length)
        return np.where(inside, self._plain().backward(np.where(inside, grad, 0), output), 0)

    def _plain(self) -> Softmax:
        return Softmax(axis=self.axis, temperature=self.temperature, dtype=self.dtype)

    def _inside(self, data: Shape, length: Array) -> Any:
        axis = normalize_axis(self.axis, data)
        counts = whole_numbers("length", length, 0, data[axis])
        positions = np.arange(data[axis]).reshape(-1, *(1,) * (len(data) - axis - 1))
        return positions < counts.reshape(*data[:axis], 1, *data[axis + 1 :])


@register("softmin")
class Softmin(Softmax):
    """y = softmax(-x)."""

    inputs = ("data",)

    @property
    def divisor(self) -> float:
        return -super().divisor


@register("log_softmax")
class LogSoftmax(AnySoftmax):
    """y = log(softmax(x)), without overflow."""

    def reference(self, data: Array) -> Any:
        shifted = self.shifted(data)
        return shifted - np.log(total(np.exp(shifted), (self.axis,)))

    def backward(self, grad: Array, output: Array) -> Any:
        return (grad - np.exp(output) * total(grad, (self.axis,))) / self.divisor


@register("SoftmaxActivation")
class SoftmaxActivation(Op):
    """y = softmax(x) along the last axis ("instance") or along axis 1 ("channel")."""

    floats_only = True
    same_shape = True
    uses_mode = True

    mode: Literal["channel", "instance"] = "instance"

    def in_mode(self, training: bool) -> Softmax:  # type: ignore[override]
        """It runs as `softmax`, on that operator's kernels."""
        return Softmax(axis=1 if self.mode == "channel" else -1)

    def infer_shape(self, data: Shape) -> Shape:
        return self.in_mode(False).infer_shape(data)


@register("softmax_cross_entropy")
class SoftmaxCrossEntropy(Op):
    """y = -sum over rows i of log(softmax(data[i])[label[i]]), of shape (1,)."""

    inputs = ("data", "label")
    floats_only = True
    own_dtype = no_gradient = ("label",)

    def parameter_shapes(self, data: Shape) -> Mapping[str, Shape]:
        if len(data) != 2:
            raise MXNetError(f"data has shape {data}, expected (batch, classes)")
        return {"label": data[:1]}

    def infer_shape(self, data: Shape, label: Shape) -> Shape:
        return (1,)

    def reference(self, data: Array, label: Array) -> Any:
        return -LogSoftmax().reference(data)[self._chosen(data, label)].sum(dtype=np.float64)

    def backward(self, grad: Array, data: Array, label: Array) -> Any:
        result = Softmax().reference(data)
        result[self._chosen(data, label)] -= 1
        return result * grad

    def _chosen(self, data: Array, label: Array) -> tuple[Array, Array]:
        return np.arange(len(data)), whole_numbers("label", label, 0, data.shape[1] - 1)
