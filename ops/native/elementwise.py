"""Elementwise arithmetic, copies and fills. Unlike oneDNN's, ReLU and clip here pass NaN on."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial

from addback.ops.definitions.elementwise import arithmetic
from addback.ops.definitions.elementwise.activation import Nonlinearity
from addback.ops.definitions.elementwise.unary import Clip, Negative
from addback.ops.definitions.shape.creation import Filled, OnesLike, ZerosLike
from addback.ops.definitions.shape.views import View
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.emit import Tensors, native_step, scalar_positions
from addback.ops.lowering.kernel import Call, Kernel, kernel, require
from addback.ops.lowering.layouts import plain, shared_layout
from addback.ops.lowering.transfer import transfer
from addback.ops.operator import Op


def mapped(function: str, call: Call, **parameters: float) -> Kernel:
    """The kernel of one function of ops/native/src/elementwise.cpp."""
    (output,) = call.outputs
    require(all(x.shape == output.shape for x in call.inputs), "the operands broadcast")
    spec = output.laid_out(shared_layout(call.inputs))
    reads = ["x", "y"][: len(call.inputs)]
    return Kernel(
        takes=[spec] * len(call.inputs),
        gives=[spec],
        emit=native_step(function, {"size": spec.size, **parameters}, reads, ["out"]),
        in_place={0: range(len(call.inputs))},
        accumulates={0},
        detail=function,
    )


def _plain_function(function: str, op: Op, call: Call) -> Kernel:
    return mapped(function, call, **scalar_positions(op))


_FUNCTIONS: dict[str, tuple[type[Op], ...]] = {
    "add": (arithmetic.ElemwiseAdd, arithmetic.BroadcastAdd),
    "sub": (arithmetic.ElemwiseSub, arithmetic.BroadcastSub),
    "mul": (arithmetic.ElemwiseMul, arithmetic.BroadcastMul),
    "div": (arithmetic.ElemwiseDiv, arithmetic.BroadcastDiv),
    "add_scalar": (arithmetic.PlusScalar,),
    "sub_scalar": (arithmetic.MinusScalar,),
    "rsub_scalar": (arithmetic.RMinusScalar,),
    "mul_scalar": (arithmetic.MulScalar,),
    "div_scalar": (arithmetic.DivScalar,),
    "rdiv_scalar": (arithmetic.RDivScalar,),
    "negative": (Negative,),
}
for _function, _operators in _FUNCTIONS.items():
    kernel("native", *_operators)(partial(_plain_function, _function))


@kernel("native", Nonlinearity)
def rectifier(op: Nonlinearity, call: Call) -> Kernel:
    if op.function == "softrelu":
        return mapped("softrelu", call)
    require(op.function == "relu", f"no kernel for {op.function}")
    return mapped("clip", call, low=0, high=math.inf)


@kernel("native", Nonlinearity, method="backward")
def rectifier_backward(op: Nonlinearity, call: Call) -> Kernel:
    require(op.function in ("relu", "softrelu"), f"no kernel for {op.function}")
    return mapped(f"{op.function}_backward", call)


@kernel("native", Clip)
def clip(op: Clip, call: Call) -> Kernel:
    return mapped("clip", call, low=op.a_min, high=op.a_max)


@kernel("native", Clip, method="backward")
def clip_backward(op: Clip, call: Call) -> Kernel:
    return mapped("clip_backward", call, low=op.a_min, high=op.a_max)


@kernel("native", Filled)
def fill(op: Filled, call: Call) -> Kernel:
    if op.scalars:
        return mapped("fill_scalar", call, scalar=op.scalars.index("value"))
    return mapped("fill", call, value=op.fill_value)


@kernel("native", ZerosLike, OnesLike)
def fill_like(op: Op, call: Call) -> Kernel:
    spec = call.outputs[0].laid_out(shared_layout(call.inputs))
    parameters = {"size": spec.size, "value": float(isinstance(op, OnesLike))}
    emit = native_step("fill", parameters, [], ["out"])
    return Kernel([None], [spec], emit, accumulates={0}, detail="fill")


@kernel("native", View, dtype=None)
def copy(op: Op, call: Call) -> Kernel:
    """Every operator that only reshapes. In a graph, most share their input's buffer instead."""
    source, output = call.inputs[0], call.outputs[0]
    if source.shape == output.shape and source.tag:
        output = source
    else:
        source = plain(source)

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        transfer(builder, inputs[0].seen_as(output), outputs[0], "kernel", adds[0])

    takes = [source, *[None] * (len(call.inputs) - 1)]
    return Kernel(takes, [output], emit, in_place={0: {0}}, accumulates={0})
