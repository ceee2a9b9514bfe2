"""LayerNorm over the last axis."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from addback.core._native import dnnl
from addback.core.spec import Spec
from addback.core.steps import Tensor
from addback.ops.definitions.nn.layer_norm import LayerNorm
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.emit import Tensors
from addback.ops.lowering.kernel import Call, Kernel, kernel, require
from addback.ops.lowering.layouts import plain
from addback.ops.onednn import faults


class _Normalizer:
    """The forward primitive, which backward runs again for its statistics."""

    def __init__(self, op: LayerNorm, data: Spec) -> None:
        require(op.axis % len(data.shape) == len(data.shape) - 1, "the axis is not the last")
        require(not op.output_mean_var, "it has no output_mean_var")
        faults.decline_layer_norm_sums(data.shape[-1])
        self.statistic = Spec((data.size // data.shape[-1],))
        rows = dnnl.Desc((self.statistic.size, data.shape[-1]), "ab")
        self.arguments = rows, self.statistic.describe(), op.eps
        self.descriptor: Any = dnnl.layer_norm(*self.arguments)

    def normalize(self, builder: Builder, inputs: Tensors, output: Tensor) -> list[Tensor]:
        """Emit forward on data, gamma and beta, and return the mean and the variance."""
        statistics = [builder.temporary(self.statistic) for _ in range(2)]
        numbers = [dnnl.SRC, dnnl.SCALE, dnnl.SHIFT, dnnl.DST, dnnl.MEAN, dnnl.VARIANCE]
        builder.run(self.descriptor.routine(numbers), inputs, [output, *statistics])
        return statistics


@kernel("onednn", LayerNorm)
def forward(op: LayerNorm, call: Call) -> Kernel:
    normalizer = _Normalizer(op, call.inputs[0])

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        normalizer.normalize(builder, inputs, outputs[0])

    takes = [plain(spec) for spec in call.inputs]
    return Kernel(takes, call.outputs, emit, {0: {0}}, detail=normalizer.descriptor.implementation)


@kernel("onednn", LayerNorm, method="backward")
def backward(op: LayerNorm, call: Call) -> Kernel:
    normalizer = _Normalizer(op, call.outputs[0])
    faults.decline_layer_norm_sums(call.outputs[1].size, normalizer.statistic.size)
    descriptor = dnnl.layer_norm_backward(normalizer.descriptor, *normalizer.arguments)
    reads = [dnnl.DIFF_DST, dnnl.SRC, dnnl.SCALE, dnnl.SHIFT, dnnl.MEAN, dnnl.VARIANCE]
    routine = descriptor.routine([*reads, dnnl.DIFF_SRC, dnnl.DIFF_SCALE, dnnl.DIFF_SHIFT])

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        _, data, gamma = inputs
        # Neither the statistics nor the gradients depend on beta, so gamma stands in for it.
        statistics = normalizer.normalize(
            builder, [data, gamma, gamma], builder.temporary(data.spec)
        )
        builder.run(routine, [*inputs, gamma, *statistics], outputs)

    return Kernel(
        [plain(spec) for spec in call.inputs], call.outputs, emit, detail=descriptor.implementation
    )
