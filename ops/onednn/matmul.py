"""Matrix products. Gradients are forward matmuls too, since only those can accumulate."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from addback.core._native import dnnl
from addback.core.requests import OpReq
from addback.core.spec import Spec
from addback.ops.definitions.linalg.batched import BatchDot
from addback.ops.definitions.linalg.dense import Dot, FullyConnected
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.channel_sums import sum_channels
from addback.ops.lowering.emit import Tensors
from addback.ops.lowering.kernel import Call, Kernel, kernel
from addback.ops.lowering.layouts import plain
from addback.ops.lowering.transfer import post_ops, reorder_routine
from addback.ops.onednn import faults
from addback.ops.onednn.primitive import accumulating, no_desc


def product(m: int, k: int, n: int, flips: tuple[bool, bool], bias: bool, post: Any) -> Any:
    """The descriptor of (m, k) times (k, n), where a flipped factor is stored transposed."""
    lhs, rhs = (dnnl.Desc(dims, "ba" if f else "ab") for dims, f in zip([(m, k), (k, n)], flips))
    row = dnnl.Desc((1, n), "ab") if bias else no_desc()
    return dnnl.matmul(lhs, rhs, row, dnnl.Desc((m, n), "ab"), post)


def _product_kernel(call: Call, m: int, k: int, n: int, flips: tuple[bool, bool]) -> Kernel:
    faults.decline_product_sums(m, k, n)
    return accumulating(
        lambda post: product(m, k, n, flips, len(call.inputs) == 3, post),
        dict(zip((dnnl.SRC, dnnl.WEIGHTS, dnnl.BIAS), map(plain, call.inputs))),
        {dnnl.DST: call.outputs[0]},
        flops=2 * m * k * n,
    )


@kernel("onednn", Dot)
def dot(op: Dot, call: Call) -> Kernel:
    m, k, n = op.matrices(call.inputs[0].shape, call.inputs[1].shape)
    return _product_kernel(call, m, k, n, (op.transpose_a, op.transpose_b))


@kernel("onednn", BatchDot)
def batch_dot(op: BatchDot, call: Call) -> Kernel:
    lhs, output = call.inputs[0], call.outputs[0]
    (m, n), k = output.shape[-2:], lhs.shape[-2 if op.transpose_a else -1]
    count = output.size // (m * n)
    faults.decline_product_sums(m, k, n)
    stored = dnnl.Desc((count, m, k), "acb" if op.transpose_a else "abc")
    is_turned = op.transpose_a and faults.misreads_transposed_batches(count, k)
    left = dnnl.Desc((count, m, k), "abc") if is_turned else stored
    right = dnnl.Desc((count, k, n), "acb" if op.transpose_b else "abc")
    inner = accumulating(
        lambda post: dnnl.matmul(left, right, no_desc(), dnnl.Desc((count, m, n), "abc"), post),
        dict(zip((dnnl.SRC, dnnl.WEIGHTS), map(plain, call.inputs))),
        {dnnl.DST: output},
        flops=2 * output.size * k,
    )

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        turned = builder.temporary(Spec((count, m, k)))
        routine = reorder_routine(stored, left, adds=False)
        builder.run(routine, inputs[:1], [turned], kind="reorder", reqs=(OpReq.kWriteTo,), flops=0)
        inner.emit(builder, [turned, inputs[1]], outputs, adds)

    return inner._replace(emit=emit) if is_turned else inner


@kernel("onednn", FullyConnected)
def forward(op: FullyConnected, call: Call) -> Kernel:
    hidden, features = call.inputs[1].shape
    return _product_kernel(call, call.inputs[0].size // features, features, hidden, (False, True))


@kernel("onednn", FullyConnected, method="backward_data")
def backward_data(op: FullyConnected, call: Call) -> Kernel:
    hidden, features = call.inputs[1].shape
    return _product_kernel(call, call.inputs[0].size // hidden, hidden, features, (False, False))


@kernel("onednn", FullyConnected, method="backward_weights")
def backward_weights(op: FullyConnected, call: Call) -> Kernel:
    hidden, features = call.outputs[0].shape
    rows = call.inputs[0].size // hidden
    faults.decline_product_sums(hidden, rows, features)

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        if call.wanted[0]:
            descriptor = product(hidden, rows, features, (True, False), False, post_ops(adds[0]))
            routine = descriptor.routine([dnnl.SRC, dnnl.WEIGHTS, dnnl.DST])
            flops = 2 * hidden * rows * features
            builder.run(routine, inputs, outputs[:1], detail=descriptor.implementation, flops=flops)
        if any(call.wanted[1:]):
            sum_channels(builder, inputs[0].seen_as(Spec((rows, hidden))), outputs[-1], adds[-1])

    gives = [spec if wanted else None for spec, wanted in zip(call.outputs, call.wanted)]
    return Kernel([plain(spec) for spec in call.inputs], gives, emit, accumulates={0, 1})
