"""An `IntegerLayer` as a convolution on channels-last images, and its operands."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from addback.core.errors import MXNetError, blame
from addback.core.spec import Spec
from addback.core.steps import Tensor
from addback.core.types import FLOAT32, Array
from addback.ops.definitions.nn.convolution import Convolution
from addback.ops.definitions.quantized.codes import NO_CODE
from addback.ops.definitions.quantized.integer import IntegerLayer
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.emit import Tensors
from addback.ops.lowering.kernel import Call, Emit, Kernel
from addback.ops.lowering.layouts import channels_last, plain

MAX_DEPTH = 2**31 // (255 * 128)  # of a sum that surely fits int32


def as_convolution(op: IntegerLayer, call: Call) -> tuple[Convolution, Spec]:
    """Also its data. The rows of a FullyConnected are the pixels of an image with one axis."""
    data, (filters, depth, *_) = call.inputs[0], call.inputs[1].shape
    if isinstance(op.layer, Convolution):
        return op.layer, channels_last(data)
    image = Spec((1, depth, data.size // depth), data.dtype)
    return Convolution(kernel=(1,), num_filter=filters, no_bias=True), channels_last(image)


def depth_of(call: Call) -> int:
    """The number of products in each sum."""
    return math.prod(call.inputs[1].shape[1:])


def integer_kernel(op: IntegerLayer, call: Call, emit: Emit, detail: str) -> Kernel:
    """The result may replace the residual."""
    arranged = channels_last if isinstance(op.layer, Convolution) else plain
    named = list(zip(op.input_names(), call.inputs))
    layer, data = as_convolution(op, call)
    return Kernel(
        takes=[arranged(x) if name in ("data", "residual") else plain(x) for name, x in named],
        gives=[arranged(call.outputs[0])],
        emit=emit,
        in_place={0: {op.input_names().index("residual")}} if op.adds_residual else {},
        detail=detail,
        flops=layer.flops(data.shape),
    )


class Numbers(NamedTuple):
    """The values of a layer's small inputs, in float64. The step is the residual's."""

    scale: Array
    bias: Array
    step: float
    factor: float

    def could_make_nan(self) -> bool:
        """An infinite multiplier does, as soon as it meets a 0."""
        multipliers = np.append(self.scale, (self.step, self.factor))
        return bool(~np.isfinite(multipliers).all() or np.isnan(self.bias * self.factor).any())


class Operands:
    def __init__(self, builder: Builder, op: IntegerLayer, inputs: Tensors) -> None:
        self._builder, self._op = builder, op
        self.data, self.weight, *self._small = inputs
        self.residual = self._small.pop(2) if op.adds_residual else None

    def packed(self, name: Hashable, spec: Spec, pack: Callable[[Array], Array]) -> Tensor:
        """What `pack` makes of the weight."""
        is_checked = self.weight.spec.dtype == FLOAT32 and self._op.dtype != FLOAT32

        def checked(weight: Array) -> Array:
            if is_checked and not np.isfinite(weight).all():
                raise MXNetError(NO_CODE)
            return pack(weight)

        return self._derived((name, is_checked), [self.weight], spec, checked, "weights")

    def table(self, name: Hashable, size: int, compute: Callable[[Numbers], Any]) -> Tensor:
        """So many float32, which `compute` makes of the small inputs.

        No kernel looks for NaN before it rounds, so what could make one is refused here.
        """
        op = self._op

        def table(scale: Array, bias: Array, *rest: Array) -> Array:
            values = [x.item() for x in rest]
            step = values.pop(0) if op.adds_residual else 0.0
            scales = np.broadcast_to(scale, bias.shape).astype(np.float64)
            numbers = Numbers(scales, bias.astype(np.float64), step, math.prod(values))
            if op.dtype != FLOAT32 and numbers.could_make_nan():
                raise MXNetError(NO_CODE)
            return np.asarray(compute(numbers))

        return self._derived((name, op.key), self._small, Spec((size,)), table, "scales")

    def _derived(
        self, name: Hashable, sources: Tensors, spec: Spec, make: Callable[..., Array], detail: str
    ) -> Tensor:
        culprit = self._op.culprit(self._builder.label.node)

        def step(scalars: Sequence[float], *arrays: Array) -> None:
            with blame(culprit), np.errstate(all="ignore"):
                arrays[-1][...] = make(*arrays[:-1]).reshape(spec.shape)

        def recipe(builder: Builder, reads: Tensors, result: Tensor) -> None:
            label = {"library": "numpy", "reason": f"its {detail} may change", "detail": detail}
            builder.run(step, reads, [result], kind="reorder", flops=0, **label)

        return self._builder.derive(name, sources, spec, recipe)
