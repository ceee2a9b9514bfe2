"""Second derivatives of reductions, softmax, normalization and pooling."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from addback.core.types import Array, Shape
from addback.ops.definitions.nn.pooling import Pooling
from addback.ops.definitions.reduce.reduction import Sum
from addback.ops.definitions.second_order.linear import linear
from addback.ops.definitions.second_order.restating import Value, restated
from addback.ops.gradient import Namespace, input_gradients, second_rule
from addback.ops.operator import Op


@second_rule("max", "min")
@restated
def _extreme(op: Any, grad: Value, data: Value, output: Value) -> Value:
    kept = op.forward.kept_shape(data.shape)
    return grad.shaped(kept) * data.equals(output.shaped(kept))


@second_rule("nansum")
@restated
def _nansum(op: Any, grad: Value, data: Value) -> Value:
    return grad.shaped(op.forward.kept_shape(data.shape)) * data.equals(data)


@second_rule("norm")
@restated
def _norm(op: Any, grad: Value, data: Value) -> Value:
    summed = Sum(axis=op.forward.axis)
    grad = grad.shaped(summed.kept_shape(data.shape))
    if op.forward.ord == 1:
        return grad * data.sign()
    squares = data.square().total(*summed.axes(data.shape))
    at_zero = squares.equals(0)
    return data * (grad * (1 - at_zero) * (squares + at_zero).rsqrt())


@second_rule("moments")
@restated
def _moments(op: Any, of_mean: Value, of_variance: Value, data: Value) -> Value:
    summed = Sum(axis=op.forward.axes)
    kept, centred = summed.kept_shape(data.shape), data - data.average(*summed.axes(data.shape))
    count: int = summed.count(data.shape)
    return (of_mean.shaped(kept) + 2 * of_variance.shaped(kept) * centred) / count


@second_rule("softmax", "softmin")
@restated
def _softmax(op: Any, grad: Value, output: Value, *length: Value) -> Value:
    divisor: float = op.forward.divisor
    return output * (grad - (grad * output).total(op.forward.axis)) / divisor


@second_rule("log_softmax")
@restated
def _log_softmax(op: Any, grad: Value, output: Value) -> Value:
    divisor: float = op.forward.divisor
    return (grad - output.exp() * grad.total(op.forward.axis)) / divisor


@second_rule("softmax_cross_entropy")
@restated
def _cross_entropy(op: Any, grad: Value, data: Value, label: Value) -> Value:
    return grad * (data.softmax() - label.one_hot(depth=data.shape[1], dtype=data.array.dtype))


@second_rule("L2Normalization")
@restated
def _l2_normalization(op: Any, grad: Value, data: Value) -> Value:
    rank = len(data.shape)
    axes = {"instance": range(1, rank), "channel": [1], "spatial": range(2, rank)}[op.forward.mode]
    eps: float = op.forward.eps
    inverse = (data.square().total(*axes) + eps).rsqrt()
    unit = data * inverse
    return (grad - unit * (grad * unit).total(*axes)) * inverse


def _standardized(
    scaled: Value, data: Value, axes: Sequence[int], eps: float
) -> tuple[Value, Value]:
    """The data at mean 0 and variance 1, and the data's gradient if that of this is `scaled`."""
    centred = data - data.average(*axes)
    inverse = (centred.square().average(*axes) + eps).rsqrt()
    normal = centred * inverse
    through_statistics = scaled.average(*axes) + normal * (scaled * normal).average(*axes)
    return normal, (scaled - through_statistics) * inverse


@second_rule("LayerNorm", "InstanceNorm", "GroupNorm")
@restated
def _sample_norm(op: Any, grad: Value, data: Value, gamma: Value) -> list[Value]:
    layer, blocks = op.forward, op.forward.blocks(data.shape)
    grad = grad.shaped(blocks)
    scaled = grad * gamma.shaped((blocks[1], 1))
    normal, for_data = _standardized(
        scaled, data.shaped(blocks), [layer.statistics_axis], layer.eps
    )
    return [for_data, (grad * normal).total(0, 2), grad.total(0, 2)]


@second_rule("BatchNorm", "BatchNorm_v1", "_contrib_SyncBatchNorm")
@restated
def _batch_norm(
    op: Any, grad: Value, data: Value, gamma: Value, mean: Value, var: Value
) -> list[Value]:
    layer, rank = op.forward, len(data.shape)
    axes = [axis for axis in range(rank) if axis != layer.axis % rank]
    along = tuple(1 if axis in axes else size for axis, size in enumerate(data.shape))
    scaled = grad if layer.fix_gamma else grad * gamma.shaped(along)
    if layer.uses_batch_statistics:
        normal, for_data = _standardized(scaled, data, axes, layer.eps)
    else:
        inverse = (var.BlockGrad().shaped(along) + layer.eps).rsqrt()
        normal, for_data = (data - mean.BlockGrad().shaped(along)) * inverse, scaled * inverse
    for_gamma = gamma.BlockGrad() if layer.fix_gamma else (grad * normal).total(*axes)
    return [for_data, for_gamma, grad.total(*axes)]


class _AtMaxima(Op):
    """Of `values`, the element of each window at which `data` has its first maximum."""

    name = "Pooling.at_maxima"
    inputs = ("values", "data", "pooled")
    no_gradient = ("data", "pooled")

    pooling: Pooling

    @property
    def key(self) -> str:
        return f"{self.pooling.key}.at_maxima"

    def __repr__(self) -> str:
        return f"{self.pooling!r}.at_maxima"

    def infer_shape(self, values: Shape, data: Shape, pooled: Shape) -> Shape:
        return pooled

    def reference(self, values: Array, data: Array, pooled: Array) -> Any:
        if self.pooling.global_pool:
            rows = (pooled.size, int(np.prod(data.shape[2:])))
            return values.reshape(rows)[np.arange(pooled.size), data.reshape(rows).argmax(1)]
        result = np.zeros_like(pooled)
        taps = list(self.pooling.window(data.shape).taps(data.shape, pooled.shape))
        for tap in reversed(taps):  # so that the first maximum is written last
            wins = (data[tap.source] == pooled[tap.target]) | np.isnan(data[tap.source])
            np.copyto(result[tap.target], values[tap.source], where=wins)
        return result

    def gradient(self, F: Namespace[Any], grad: Any, data: Any, pooled: Any) -> Any:
        return input_gradients(F, self.pooling, [data], [pooled], [grad], [True])


@restated
def _lp_pooling(op: Any, grad: Value, data: Value, output: Value) -> Value:
    exponent: int = op.forward.p_value - 1
    at_zero = output.equals(0)
    shares = grad * (1 - at_zero) / (output + at_zero) ** exponent
    sums = op.forward.replace(pool_type="sum")
    (spread,) = input_gradients(data.F, sums, [data.array], [output.array], [shares.array], [True])
    return Value(data.F, spread) * data**exponent


@second_rule("Pooling")
def _pooling(
    F: Namespace[Any], op: Any, heads: list[Any], inputs: list[Any], needed: Sequence[bool]
) -> Sequence[Any]:
    if op.forward.pool_type == "max":
        return [*F.apply(_AtMaxima(pooling=op.forward), [*heads, *inputs[1:]]), None, None]
    is_curved = op.forward.pool_type == "lp" and op.forward.p_value > 1
    return (_lp_pooling if is_curved else linear)(F, op, heads, inputs, needed)
