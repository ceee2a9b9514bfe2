"""FullyConnected, dot, batch_dot, gemm and the products of attention, forward and backward."""

from __future__ import annotations

from collections.abc import Sequence

from addback.core import _native
from addback.core.steps import Tensor
from addback.ops import formula
from addback.ops.definitions.linalg.attention import Scores, WeightedValues
from addback.ops.definitions.linalg.batched import Gemm, Product
from addback.ops.definitions.linalg.dense import Dot, FullyConnected
from addback.ops.definitions.nn.fused import FusedDense, is_gelu
from addback.ops.gradient import Backward
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.channel_sums import sum_channels
from addback.ops.lowering.emit import Tensors
from addback.ops.lowering.evaluate import evaluation
from addback.ops.lowering.kernel import Call, Kernel, kernel
from addback.ops.lowering.layouts import plain
from addback.ops.native.factors import Factors, factors_of, taken
from addback.ops.native.multiply import Finish, multiply
from addback.ops.operator import Op


@kernel("native", FullyConnected, FusedDense, Dot, Product, Scores, WeightedValues, strided=True)
def forward(op: Op, call: Call) -> Kernel:
    names = op.input_names()
    first = op.dense if isinstance(op, FusedDense) else op
    left, right, out, scale = factors_of(first, [spec.shape for spec in call.inputs])
    finish = Finish(scale)
    if isinstance(op, FusedDense):
        low, high = op.limits["low"], op.limits["high"]
        finish = Finish(low=low, high=high, applies_gelu=is_gelu(op.activation))

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        named, has_start = dict(zip(names, inputs)), adds[0]
        if isinstance(op, Gemm) and op.beta:
            scaled = formula.inputs(1)[0] * op.beta
            builder.run(*evaluation(scaled, [named["C"]], outputs[0], adds[0], call.threads))
            has_start = True
        a, b = (x.of(inputs[x.position]) for x in (left, right))
        extras = finish._replace(bias=named.get("bias"), residual=named.get("residual"))
        multiply(builder, a, b, out.of(outputs[0]), has_start, extras)

    return Kernel(
        taken(call.inputs, [left, right]),
        call.outputs,
        emit,
        in_place={0: {names.index("residual")}} if "residual" in names else {},
        accumulates=() if finish.activates else {0},
        detail="product",
    )


def _factor_gradient(
    builder: Builder,
    factors: Factors,
    side: int,
    grad: Tensor,
    other: Tensor,
    out: Tensor,
    adds: bool,
) -> None:
    """Emit that of the left factor (side 0) or the right one, given the array with the other."""
    left, right, result, scale = factors
    pair = (
        (result.of(grad), right.flipped().of(other))
        if side == 0
        else (left.flipped().of(other), result.of(grad))
    )
    multiply(builder, *pair, (left, right)[side].of(out), adds, Finish(scale))


def _forward_factors(call: Call) -> Factors:
    assert isinstance(call.op, Backward)
    return factors_of(call.op.forward, call.op.shapes)


@kernel("native", FullyConnected, method="backward_data", strided=True)
def dense_backward_data(op: FullyConnected, call: Call) -> Kernel:
    factors = _forward_factors(call)

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        _factor_gradient(builder, factors, 0, inputs[0], inputs[1], outputs[0], adds[0])

    takes = taken(call.inputs, [factors.out, factors.right])
    return Kernel(takes, call.outputs, emit, accumulates={0}, detail="product")


@kernel("native", FullyConnected, method="backward_weights", strided=True)
def dense_backward_weights(op: FullyConnected, call: Call) -> Kernel:
    factors = _forward_factors(call)

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        if call.wanted[0]:
            _factor_gradient(builder, factors, 1, inputs[0], inputs[1], outputs[0], adds[0])
        if any(call.wanted[1:]):
            sum_channels(builder, factors.out.of(inputs[0]), outputs[-1], adds[-1])

    takes = taken(call.inputs, [factors.out, factors.left._replace(position=1)])
    gives = [spec if wanted else None for spec, wanted in zip(call.outputs, call.wanted)]
    return Kernel(takes, gives, emit, accumulates={0, 1}, detail="product")


@kernel("native", Scores, WeightedValues, method="backward")
def attention_backward(op: Op, call: Call) -> Kernel:
    factors = _forward_factors(call)
    sides = factors.left, factors.right

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        grad, *sources = inputs
        wanted = (position for position, keep in enumerate(call.wanted) if keep)
        for position, out, add in zip(wanted, outputs, adds):
            own = [side for side, x in enumerate(sides) if x.position == position]
            covered = sum(sides[side].of(out).spec.size for side in own)
            if covered < out.spec.size and not add:
                zero = _native.kernel("zero_bytes", {"nbytes": out.spec.nbytes}, out=out)
                builder.run(*zero)
            for side in own:
                other = sources[sides[1 - side].position]
                _factor_gradient(builder, factors, side, grad, other, out, add)

    gives = [spec if wanted else None for spec, wanted in zip(call.outputs, call.wanted)]
    takes = [plain(spec) for spec in call.inputs]
    return Kernel(takes, gives, emit, accumulates={0, 1}, detail="product")
