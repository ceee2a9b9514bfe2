"""BatchNorm and LRN."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from addback.core import _native
from addback.core._native import dnnl
from addback.core.spec import Spec
from addback.core.steps import Tensor
from addback.ops import formula
from addback.ops.definitions.nn.normalization import LRN, BatchNorm
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.emit import Tensors
from addback.ops.lowering.evaluate import flat_evaluation
from addback.ops.lowering.kernel import Call, Kernel, kernel, require
from addback.ops.lowering.layouts import channels_last, own_layout, plain
from addback.ops.onednn import faults
from addback.ops.onednn.primitive import primitive


def _normalized(op: BatchNorm, given: Spec, sums: bool) -> tuple[Spec, Any]:
    """The data's spec, and a memory desc whose axis 1 is the one that is normalised."""
    require(not op.output_mean_var, "it has no output_mean_var")
    if sums:
        faults.decline_batch_norm_sums(op, given.shape)
    axis = op.axis % len(given.shape)
    if axis == 1 and 3 <= len(given.shape) <= 5:
        spec = own_layout(given)
        return spec, spec.describe()
    rows = math.prod(given.shape[:axis]), given.shape[axis]
    inner = math.prod(given.shape[axis + 1 :])
    return plain(given), dnnl.Desc((*rows, inner, 1), "abcd" if inner > 1 else "acdb")


def _fill(builder: Builder, target: Tensor, value: float) -> Tensor:
    step = flat_evaluation(formula.as_term(value), [], target, False, builder.threads)
    builder.helper(*step, "fixed gamma")
    return target


def _scale(builder: Builder, op: BatchNorm, gamma: Tensor) -> Tensor:
    return _fill(builder, builder.temporary(gamma.spec), 1) if op.fix_gamma else gamma


@kernel("onednn", BatchNorm)
def batch_norm(op: BatchNorm, call: Call) -> Kernel:
    spec, desc = _normalized(op, call.inputs[0], sums=op.uses_batch_statistics)
    channel, updates = plain(call.inputs[1]), op.uses_batch_statistics
    descriptor = dnnl.batch_norm(desc, op.eps, not updates)
    routine = descriptor.routine(
        [dnnl.SRC, dnnl.SCALE, dnnl.SHIFT, dnnl.MEAN, dnnl.VARIANCE, dnnl.DST]
    )
    training_order = [dnnl.SRC, dnnl.SCALE, dnnl.SHIFT, dnnl.DST, dnnl.MEAN, dnnl.VARIANCE]

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        data, gamma, beta, *moving = inputs
        reads = [data, _scale(builder, op, gamma), beta]
        if updates:
            builder.run(descriptor.routine(training_order), reads, outputs[:3])
            kept, taken = formula.inputs(2)
            blend = kept * op.momentum + taken * (1 - op.momentum)
            for old, batch, new in zip(moving, outputs[1:3], outputs[3:]):
                step = flat_evaluation(blend, [old, batch], new, False, builder.threads)
                builder.helper(*step, "moving statistics")
        else:
            builder.run(routine, [*reads, *moving], outputs[:1])
            for statistic, output in zip(moving, outputs[1:]):
                copy = _native.kernel(
                    "copy_bytes", {"nbytes": channel.nbytes}, x=statistic, out=output
                )
                builder.helper(*copy, "statistics")

    statistics = [channel if updates or any(call.wanted[1:]) else None] * (len(call.outputs) - 1)
    in_place = {0: {0}, 3: {3}, 4: {4}}
    takes = [spec, *[channel] * 4]
    return Kernel(takes, [spec, *statistics], emit, in_place, detail=descriptor.implementation)


@kernel("onednn", BatchNorm, method="backward")
def batch_norm_backward(op: BatchNorm, call: Call) -> Kernel:
    spec, desc = _normalized(op, call.inputs[1], sums=True)
    channel, settings = plain(call.inputs[2]), (desc, op.eps, not op.uses_batch_statistics)
    descriptor = dnnl.batch_norm_backward(dnnl.batch_norm(*settings), *settings)
    reads = [dnnl.DIFF_DST, dnnl.SRC, dnnl.SCALE, dnnl.MEAN, dnnl.VARIANCE]
    routine = descriptor.routine([*reads, dnnl.DIFF_SRC, dnnl.DIFF_SCALE, dnnl.DIFF_SHIFT])

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        grad, data, gamma, *statistics = inputs
        builder.run(routine, [grad, data, _scale(builder, op, gamma), *statistics], outputs)
        if op.fix_gamma:
            _fill(builder, outputs[1], 0)

    takes, gives = [spec, spec, *[channel] * 3], [spec, channel, channel]
    return Kernel(takes, gives, emit, {0: {0}}, detail=descriptor.implementation)


def _lrn_problem(op: LRN, spec: Spec) -> tuple[Spec, tuple[Any, ...]]:
    require(len(spec.shape) <= 5, "it takes at most 5 axes")
    faults.decline_lrn_sums(op, spec.shape)
    return spec, (spec.describe(), op.nsize, op.alpha, op.beta, op.knorm)


@kernel("onednn", LRN)
def lrn(op: LRN, call: Call) -> Kernel:
    spec, problem = _lrn_problem(op, channels_last(call.inputs[0]))
    return primitive(dnnl.lrn(False, *problem), {dnnl.SRC: spec}, {dnnl.DST: spec})


@kernel("onednn", LRN, method="backward")
def lrn_backward(op: LRN, call: Call) -> Kernel:
    layout = faults.lrn_gradient_layout(op)
    spec, problem = _lrn_problem(op, layout(call.inputs[1]))
    forward = dnnl.lrn(True, *problem)
    descriptor = dnnl.lrn_backward(forward, *problem)
    nbytes = descriptor.desc(dnnl.WORKSPACE).nbytes

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        arguments = {dnnl.DIFF_DST: inputs[0], dnnl.SRC: inputs[1]}
        if nbytes:  # made again here, since forward may have run on another library
            workspace = arguments[dnnl.WORKSPACE] = builder.temporary(Spec((-(-nbytes // 4),)))
            routine = forward.routine([dnnl.SRC, dnnl.DST, dnnl.WORKSPACE])
            builder.run(routine, [inputs[1]], [builder.temporary(spec), workspace])
        builder.run(descriptor.routine([*arguments, dnnl.DIFF_SRC]), [*arguments.values()], outputs)

    return Kernel([spec, spec], [spec], emit, detail=descriptor.implementation)
