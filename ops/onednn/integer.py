"""int8 convolution and FullyConnected, with activation, residual and rescaling as post-ops."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from addback.core import _native
from addback.core._native import dnnl
from addback.core.spec import Opaque, Spec
from addback.core.types import FLOAT32, Array
from addback.ops.convolution_parts.integer_operands import (
    MAX_DEPTH,
    Numbers,
    Operands,
    as_convolution,
    depth_of,
    integer_kernel,
)
from addback.ops.definitions.elementwise.leaky import LeakyReLU
from addback.ops.definitions.nn.fused import clamp_limits
from addback.ops.definitions.quantized.codes import BYTES, INT8, INT32
from addback.ops.definitions.quantized.integer import IntegerLayer, is_depthwise
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.emit import Tensors
from addback.ops.lowering.kernel import Call, Kernel, Unsupported, kernel, require
from addback.ops.lowering.layouts import channels_last
from addback.ops.lowering.transfer import ONEDNN_MAX_BYTES, reorder
from addback.ops.onednn import faults
from addback.ops.onednn.primitive import grouped_dims, window_of
from addback.ops.operator import Op

_LINE = 16  # floats; each part of the table starts a cache line


def dot_product_kernel(op: IntegerLayer, call: Call) -> str | None:
    """The name of oneDNN's kernel for this call, if that runs on VNNI or AMX."""
    try:
        descriptor = _descriptor(op, call)
    except (Unsupported, dnnl.Error):
        return None
    return descriptor.implementation if faults.has_dot_products(descriptor) else None


@kernel("onednn", IntegerLayer, dtype=None)
def forward(op: IntegerLayer, call: Call) -> Kernel:
    descriptor, (layer, data) = _descriptor(op, call), as_convolution(op, call)
    faults.decline_saturation(op, data, descriptor)
    packed = Spec(call.inputs[1].shape, INT8, Opaque(descriptor.desc(dnnl.WEIGHTS)))
    part = -(-layer.num_filter // _LINE) * _LINE
    scales = dnnl.ATTR_SCALES | dnnl.WEIGHTS, dnnl.BIAS, dnnl.ATTR_SCALES | dnnl.DST

    def table(numbers: Numbers) -> Array:
        scale, bias, step, factor = numbers
        # The sum post-op adds the residual's bare codes, so the rest is counted in its steps.
        unit = max(step, 1e-9 / factor if factor else 1) if op.adds_residual else 1
        scale, bias, divisor = scale / unit, bias / unit, 1 / np.float64(factor * unit)
        if op.dtype in BYTES:  # what would be infinite saturates all the same, and makes no NaN
            scale, bias, divisor = *np.clip([scale, bias], -1e25, 1e25), np.maximum(divisor, 1e-37)
        return np.concatenate([np.resize(x, part) for x in (scale, bias, divisor)])

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        given = Operands(builder, op, inputs)
        # Weights for int8 data end in their sums, which only their size shows.
        weights = builder.derive(("onednn", packed.nbytes), [given.weight], packed, reorder)
        numbers = given.table("onednn", 3 * part, table)
        if given.residual and not given.residual.coincides(outputs[0]):
            size = {"nbytes": outputs[0].spec.nbytes}
            copy = _native.kernel("copy_bytes", size, x=given.residual, out=outputs[0])
            builder.helper(*copy, "residual")
        parts = [numbers.cut(0, i * part, part) for i in range(3)]
        spare = faults.spare_scratch(descriptor, layer, data.shape)
        routine = descriptor.routine([dnnl.SRC, dnnl.WEIGHTS, *scales, dnnl.DST], spare)
        builder.run(routine, [given.data, weights, *parts], outputs)
        if op.dtype == FLOAT32:
            for activation in filter(None, (op.inner, op.outer)):
                faults.activate_after(builder, outputs[0], activation)

    return integer_kernel(op, call, emit, descriptor.implementation)


def _descriptor(op: IntegerLayer, call: Call) -> Any:
    layer, data = as_convolution(op, call)
    require(max(x.nbytes for x in (*call.inputs, *call.outputs)) <= ONEDNN_MAX_BYTES, "too large")
    require(not is_depthwise(layer, data.shape), "no kernel for depthwise codes")
    require(op.dtype != INT32, "it rounds int32 sums to float32")
    require(op.dtype in BYTES or not op.adds_residual, "no residual of codes beside float32")
    require(depth_of(call) <= MAX_DEPTH, "its sums are too long")
    post = dnnl.PostOps()
    if op.dtype in BYTES:
        _activate(post, op.inner, op.adds_residual)
        if op.adds_residual:
            post.sum_of(call.inputs[op.input_names().index("residual")].dtype.name)
        _activate(post, op.outer, op.adds_residual)
    else:
        require(not (op.factors and (op.inner or op.outer)), "no rescaling after its activation")

    def suits(name: str) -> bool:
        return name.startswith(("brg", "jit")) and not faults.spoils_codes(name, layer, data)

    weight = layer.parameter_shapes(data.shape)["weight"]
    descriptor = dnnl.scaled_convolution(
        data.describe(),
        dnnl.Desc(grouped_dims(weight, layer.num_group), "any", "int8"),
        Spec(weight[:1]).describe(),
        channels_last(Spec(layer.infer_shape(data.shape), op.dtype)).describe(),
        window_of(*layer.window[1:]),
        post,
        suits,
    )
    require(suits(descriptor.implementation), "it has only a slow kernel for this shape")
    return descriptor


def _activate(post: Any, activation: Op | None, is_rescaled: bool) -> None:
    limits = clamp_limits(activation)
    if isinstance(activation, LeakyReLU):
        post.eltwise(dnnl.Algorithm.eltwise_relu, activation.slope, 0)
    elif limits == (0, np.inf):
        post.eltwise(dnnl.Algorithm.eltwise_relu, 0, 0)
    elif limits:
        require(not is_rescaled, "no clip beside a residual")
        post.eltwise(dnnl.Algorithm.eltwise_clip, *limits)
