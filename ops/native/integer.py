"""int8 convolution and FullyConnected whose sums are exact on every CPU."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any

import numpy as np

from addback.core import _native
from addback.core.requests import OpReq
from addback.core.spec import Spec
from addback.core.types import DTYPES, FLOAT32, Array
from addback.ops.convolution_parts.integer_operands import (
    MAX_DEPTH,
    Numbers,
    Operands,
    as_convolution,
    depth_of,
    integer_kernel,
)
from addback.ops.convolution_parts.sweep import Sweep, forward_sweep
from addback.ops.definitions.elementwise.leaky import LeakyReLU
from addback.ops.definitions.nn.fused import clamp_limits
from addback.ops.definitions.quantized.codes import INT8, INT32, UINT8
from addback.ops.definitions.quantized.integer import IntegerLayer, is_depthwise
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.commit import Destination
from addback.ops.lowering.emit import Tensors
from addback.ops.lowering.kernel import Call, Kernel, kernel, require
from addback.ops.lowering.lower import lower
from addback.ops.lowering.transfer import transformed
from addback.ops.native import integer_weights
from addback.ops.native.algorithms import SERIAL_FLOPS, STREAMING
from addback.ops.native.codes import rescaling
from addback.ops.native.integer_algorithms import (
    WIDE_GROUP,
    Way,
    fastest_way,
    is_faster_on_amx,
    run_of,
)
from addback.ops.onednn.integer import dot_product_kernel
from addback.ops.operator import Op

MAX_DEPTHWISE_TAPS = 2**24 // (255 * 128)  # of a sum that float32 holds exactly
_LIMITS = 16  # floats before the scales: see ops/native/src/integer_epilogue.h
_SPARE = 64  # floats after the scales and after the biases, which whole vectors may read


@kernel("native", IntegerLayer, dtype=None)
def forward(op: IntegerLayer, call: Call) -> Kernel:
    layer, data = as_convolution(op, call)
    sweep = forward_sweep(layer, data.shape)
    by_channel = is_depthwise(layer, data.shape)
    if depth_of(call) > (MAX_DEPTHWISE_TAPS if by_channel else MAX_DEPTH):
        require(op.dtype != INT32, "its sums are too long")
        return _through_floats(op, call, "long sums in float32")
    require(by_channel or not onednn_is_faster(op, call, sweep), "oneDNN is faster")
    way = Way("depthwise") if by_channel else fastest_way(sweep, call, op.dtype != INT32)
    if way.name == "float32":
        return _through_floats(op, call, "float32 is faster")
    name, spec, pack, own = _packing(way, sweep, data)
    flops = 2 * max(math.prod(sweep.target) // sweep.target[1], STREAMING) * call.inputs[1].size
    parameters = sweep.parameters() | own | _epilogue(op, call)
    parameters |= {
        "is_signed": data.dtype == INT8,
        "has_vnni": _native.has_vnni,
        "threads": call.threads if flops > SERIAL_FLOPS else 1,
    }

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        given = Operands(builder, op, inputs)
        shape = layer.parameter_shapes(data.shape)["weight"]
        step = _native.kernel(
            f"integer_{way.name}",
            parameters,
            data=given.data,
            weights=given.packed(name, spec, lambda weight: pack(weight.reshape(shape))),
            table=_table(given, op, layer.num_filter),
            residual=given.residual,
            out=outputs[0],
        )
        builder.run(*step)

    detail = f"winograd {way.tile}x{way.tile}" if way.tile else way.name
    built = integer_kernel(op, call, emit, detail)
    # The depthwise kernel may compute a channel twice, and then needs the residual twice.
    return built._replace(in_place={}) if by_channel else built


def onednn_is_faster(op: IntegerLayer, call: Call, sweep: Sweep) -> bool:
    is_narrow = sweep.groups > 1 and sweep.source[1] // sweep.groups < WIDE_GROUP
    if is_narrow or not _native.has_vnni:  # an old assembler leaves only our kernels without it
        return dot_product_kernel(op, call) is not None
    return is_faster_on_amx(sweep, call) and "amx" in (dot_product_kernel(op, call) or "")


def _packing(
    way: Way, sweep: Sweep, data: Spec
) -> tuple[Hashable, Spec, Callable[[Array], Array], dict[str, Any]]:
    """The name, spec and recipe of the packed weights, and the parameters that describe them."""
    channels, filters = (shape[1] // sweep.groups for shape in (sweep.source, sweep.target))
    is_signed = data.dtype == INT8
    if way.name == "depthwise":
        spec = Spec((-(-sweep.groups // _native.lanes), sweep.taps, _native.lanes))
        return way, spec, integer_weights.for_depthwise, {}
    if way.tile:
        steps, own = (way.tile + 2) ** 2 * -(-channels // 2), {"tile": way.tile}
        pack = partial(integer_weights.for_winograd, way.tile, is_signed)
    else:
        run = run_of(sweep)
        steps, own = sweep.taps // run * -(-run * channels // 4), {"joins": run > 1}
        pack = partial(integer_weights.for_direct, sweep.groups, run * channels, is_signed)
    spec = Spec((integer_weights.packed_size(sweep.groups, filters, steps),), INT32)
    return (way, pack.args), spec, pack, own


def _through_floats(op: IntegerLayer, call: Call, why: str) -> Kernel:
    """The same sums from a float32 kernel, with a pass before it and one after."""
    layer, _ = as_convolution(op, call)
    sizes = {"pixels": call.outputs[0].size // layer.num_filter, "filters": layer.num_filter}

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        given, label = Operands(builder, op, inputs), builder.label
        data = builder.temporary(given.data.spec.in_dtype(FLOAT32))
        builder.helper(*rescaling(given.data, None, data), "to float32", "cast")
        weight = given.packed("floats", given.weight.spec.in_dtype(FLOAT32), np.asarray)
        first, spec = len(builder.steps), outputs[0].spec.in_dtype(FLOAT32)
        (sums,) = lower(
            builder, op.layer, label.node, [data, weight], [Destination(OpReq.kWriteTo, spec)], ()
        )
        assert sums is not None
        for step in builder.steps[first:]:
            step.op = label.op
            if step.flops:
                step.detail = f"{why}: {step.detail}"
        builder.label = label
        finish = _native.kernel(
            "integer_finish",
            sizes | _epilogue(op, call),
            sums=transformed(builder, sums, spec),
            table=_table(given, op, layer.num_filter),
            residual=given.residual,
            out=outputs[0],
        )
        builder.run(*finish, kind="cast", detail="from float32", flops=0)

    return integer_kernel(op, call, emit, "")


def _epilogue(op: IntegerLayer, call: Call) -> dict[str, Any]:
    residual = call.inputs[op.input_names().index("residual")].dtype if op.adds_residual else UINT8
    return {
        "target": DTYPES.index(op.dtype),
        "has_signed_residual": residual == INT8,
        "has_inner": _split_activations(op)[0] is not None,
    }


def _split_activations(op: IntegerLayer) -> tuple[Op | None, Op | None]:
    """The inner and the outer one. A clamp that comes last counts as the outer, which is free."""
    is_last = clamp_limits(op.inner) and not (op.adds_residual or op.outer)
    return (None, op.inner) if is_last else (op.inner, op.outer)


def _table(given: Operands, op: IntegerLayer, filters: int) -> Any:
    """All in the units of the output."""
    everything = -math.inf, math.inf
    inner, outer = (clamp_limits(x) or everything for x in _split_activations(op))
    slope = op.inner.slope if isinstance(op.inner, LeakyReLU) else 1
    codes = everything if op.dtype == FLOAT32 else (np.iinfo(op.dtype).min, np.iinfo(op.dtype).max)

    def compute(numbers: Numbers) -> Array:
        scale, bias, step, factor = numbers
        ends = np.array([*inner, *outer], np.float64)
        ends = np.where(np.isinf(ends), ends, ends * factor)
        table = np.zeros(_LIMITS + 2 * (filters + _SPARE))
        table[:6] = slope, step * factor, *ends[:2], *ends[2:].clip(*codes)
        table[_LIMITS:].reshape(2, -1)[:, :filters] = scale * factor, bias * factor
        if op.dtype != FLOAT32:  # what would be infinite saturates all the same, and makes no NaN
            table = table.clip(-1e25, 1e25)
        return table

    return given.table("native", _LIMITS + 2 * (filters + _SPARE), compute)
