"""What the expansions of quantized operators are written with. `F` is `Composite.expand`'s."""

from __future__ import annotations

from functools import reduce
from typing import Any, NamedTuple

from addback.core import _native
from addback.core.types import FLOAT32, DType
from addback.ops.definitions.linalg.dense import FullyConnected
from addback.ops.definitions.nn.convolution import Convolution
from addback.ops.definitions.quantized.codes import INT8, INT32, LEVELS, Ratio, Rescale, Step
from addback.ops.definitions.quantized.integer import IntegerLayer, is_depthwise
from addback.ops.definitions.quantized.rounding import RoundWeights, WeightSteps
from addback.ops.gradient import Namespace
from addback.ops.operator import Op


class Coded(NamedTuple):
    """A quantized tensor, in the order in which operators give it."""

    codes: Any
    low: Any
    high: Any


def call(F: Namespace[Any], op: Op, *inputs: Any) -> Any:
    return F.apply(op, inputs)[0]


def number(F: Namespace[Any], value: float, size: int = 1) -> Any:
    return F._full(shape=(size,), value=value)


def magnitude(F: Namespace[Any], *tensors: Any) -> Any:
    """The largest among all their elements."""
    return reduce(F._maximum, (F.reshape(F.max(F.abs(x)), shape=(1,)) for x in tensors))


def own_range(F: Namespace[Any], values: Any) -> tuple[Any, Any]:
    if 0 in values.shape:
        return number(F, 0), number(F, 0)
    return F.reshape(F.min(values), shape=(1,)), F.reshape(F.max(values), shape=(1,))


def step_of(F: Namespace[Any], x: Coded) -> Any:
    return call(F, Step(dtype=x.codes.dtype), x.low, x.high)


def decoded(F: Namespace[Any], x: Coded) -> Any:
    return call(F, Rescale(dtype=FLOAT32), x.codes, step_of(F, x))


def encoded(F: Namespace[Any], values: Any, low: Any, high: Any, dtype: DType) -> Coded:
    factor = call(F, Ratio(), number(F, 1), call(F, Step(dtype=dtype), low, high))
    return Coded(call(F, Rescale(dtype=dtype), values, factor), low, high)


def symmetric(F: Namespace[Any], low: Any, high: Any, dtype: DType) -> tuple[Any, Any]:
    """The range that MXNet reports for new codes."""
    if dtype != INT8:
        return low, high
    limit = magnitude(F, low, high)
    return F.negative(limit), limit


def wide_range(F: Namespace[Any], step: Any) -> tuple[Any, Any]:
    """That of int32 codes with this step."""
    limit = F._mul_scalar(step, scalar=LEVELS[INT32])
    return F.negative(limit), limit


def roomy_step(F: Namespace[Any], step: Any, *addends: Any) -> Any:
    """`step`, or a larger one with which int32 codes hold the addends too."""
    return F._maximum(step, F._div_scalar(magnitude(F, *addends), scalar=2**29))


class Layer(NamedTuple):
    """The operands of an `IntegerLayer`, whose scale and bias are in real numbers."""

    op: IntegerLayer
    data: Any
    weight: Any
    scale: Any
    bias: Any

    def values(self, F: Namespace[Any]) -> Any:
        return call(F, *self)

    def step_of_sums(self, F: Namespace[Any]) -> Any:
        """The largest among the filters'. A float32 weight counts as if it were int8."""
        step = magnitude(F, self.scale)
        if self.weight.dtype == FLOAT32:
            return F.elemwise_mul(
                step, F._div_scalar(magnitude(F, self.weight), scalar=LEVELS[INT8])
            )
        return step

    def sums(self, F: Namespace[Any]) -> Coded:
        """For a scale of one value: the exact sums as int32 codes, with the bias rounded."""
        step = roomy_step(F, self.scale, self.bias)
        scale, bias = (call(F, Ratio(), x, step) for x in (self.scale, self.bias))
        op = self.op.replace(dtype=INT32)
        codes = call(F, op, self.data, self.weight, scale, F.rint(bias))
        return Coded(codes, *wide_range(F, step))


def coded_layer(
    F: Namespace[Any], layer: Convolution | FullyConnected, x: Coded, weight: Coded, bias: Any
) -> Layer:
    """With a weight that is stored as int8. `bias` is real, or None."""
    scale = F.elemwise_mul(step_of(F, x), step_of(F, weight))
    bias = bias or number(F, 0, weight.codes.shape[0])
    op = IntegerLayer(layer=layer.replace(no_bias=True))
    return Layer(op, x.codes, weight.codes, scale, bias)


def rounded_layer(
    F: Namespace[Any], layer: Convolution | FullyConnected, x: Coded, weight: Any, bias: Any
) -> Layer:
    """With a float32 weight. A depthwise one is not rounded, as that would gain no speed."""
    bias = bias or number(F, 0, weight.shape[0])
    op = IntegerLayer(layer=layer.replace(no_bias=True))
    if is_depthwise(layer, x.codes.shape):
        return Layer(op, x.codes, weight, step_of(F, x), bias)
    limits_pairs = not _native.has_vnni
    steps = call(F, WeightSteps(limits_pairs=limits_pairs), weight)
    codes, scale = call(F, RoundWeights(), weight, steps), F.broadcast_mul(steps, step_of(F, x))
    return Layer(op.replace(has_small_pairs=limits_pairs), x.codes, codes, scale, bias)
