"""Convolution on channels-last images: direct, depthwise, or by Winograd's algorithm."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial

from addback.core import _native
from addback.core.steps import Tensor
from addback.ops.convolution_parts.channels_last import register_channels_last
from addback.ops.convolution_parts.folding import FoldedInputs, as_fused, fused_kernel
from addback.ops.convolution_parts.sweep import backward_sweeps, forward_sweep
from addback.ops.convolution_parts.transposed import register_deconvolution
from addback.ops.convolution_parts.weight_gradient import weight_gradient
from addback.ops.definitions.nn.convolution import Convolution
from addback.ops.definitions.nn.fused import FusedConvolution
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.emit import Tensors
from addback.ops.lowering.kernel import Call, Kernel, kernel, require
from addback.ops.lowering.layouts import channels_last, pitched_result, plain
from addback.ops.native.algorithms import Packing, choose_algorithm

_NO_LIMITS = {"low": -math.inf, "high": math.inf, "swishes": False}


def _repack(packing: Packing, builder: Builder, sources: Tensors, result: Tensor) -> None:
    packing.emit(builder, sources[0], None, result)


@kernel("native", Convolution, FusedConvolution)
def forward(given: Convolution | FusedConvolution, call: Call) -> Kernel:
    op, data = as_fused(given), call.inputs[0].shape
    sweep = forward_sweep(op.convolution, data)
    algorithm = choose_algorithm(sweep, call)
    packing = algorithm.packing(sweep, call.inputs[1].shape, backward=False)
    result, pitch = pitched_result(call)

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        folded = FoldedInputs(builder, op, inputs)
        step = algorithm.convolve(
            sweep,
            packing,
            op.limits,
            adds[0],
            data=folded.data,
            weights=folded.weights(packing, packing.spec(), packing.emit),
            bias=folded.bias(),
            residual=folded.residual,
            slope=folded.slopes(),
            out=outputs[0],
            out_pitch=pitch,
            **(folded.unpacked() if algorithm.tile else {}),
        )
        builder.run(*step)

    return fused_kernel(op, call, emit, algorithm.detail)._replace(gives=[result])


@kernel("native", Convolution, method="backward_data")
def backward_data(op: Convolution, call: Call) -> Kernel:
    grad, weight, data = channels_last(call.inputs[0]), plain(call.inputs[1]), call.outputs[0]
    # Each pixel visits all taps, also those that would read outside the gradient.
    visits = math.prod(data.shape[2:]) / math.prod(op.stride or (1,))
    require(visits <= 128 * math.prod(grad.shape[2:]) or not grad.nbytes, "its window is too large")
    phases = backward_sweeps(op, data.shape)
    sweeps = [(sweep, choose_algorithm(sweep, call)) for sweep in phases if sweep.taps]

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        if len(sweeps) < len(phases) and not adds[0]:
            zero = _native.kernel("zero_bytes", {"nbytes": data.nbytes}, out=outputs[0])
            builder.helper(*zero, "pixels that no window reads")
        for sweep, algorithm in sweeps:
            packing = algorithm.packing(sweep, weight.shape, backward=True)
            packed = builder.derive(packing, inputs[1:], packing.spec(), partial(_repack, packing))
            flops = op.flops(data.shape) * sweep.taps // math.prod(op.kernel)
            operands = {"data": inputs[0], "weights": packed, "out": outputs[0]}
            operands |= {"unpacked": inputs[1]} if algorithm.tile else {}
            step = algorithm.convolve(sweep, packing, _NO_LIMITS, adds[0], out_pitch=0, **operands)
            builder.run(*step, flops=flops)

    detail = sweeps[0][1].detail if sweeps else "direct"
    return Kernel([grad, weight], [channels_last(data)], emit, accumulates={0}, detail=detail)


@kernel("native", Convolution, method="backward_weights")
def backward_weights(op: Convolution, call: Call) -> Kernel:
    sweep = forward_sweep(op, call.inputs[1].shape)
    algorithm = choose_algorithm(sweep, call)
    if algorithm.name == "winograd_rows":  # it has no weight gradient
        algorithm = algorithm._replace(name="direct")
    parameters = algorithm.parameters(sweep)
    return weight_gradient(op, call, f"{algorithm.name}_weights", parameters, algorithm.detail)


register_channels_last("native")
register_deconvolution("native", forward, backward_data, backward_weights)
