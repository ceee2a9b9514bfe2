"""Matrix products and attention."""

from __future__ import annotations

import math
from typing import Any

from addback.onnx._builder import Builder, Refused, Tensor, integers, rule


@rule("FullyConnected")
def fully_connected(g: Builder, op: Any, x: Tensor, weight: Tensor, *bias: Tensor) -> str:
    if op.flatten or x.rank == 2:
        return g("Gemm", x if x.rank == 2 else g("Flatten", x), weight, *bias, transB=1)
    stored = g.constants.get(weight.name)
    product = g("MatMul", x, g("Transpose", weight) if stored is None else stored.T)
    return g("Add", product, *bias) if bias else product


@rule("dot", "batch_dot")
def dot(g: Builder, op: Any, lhs: Tensor, rhs: Tensor) -> str:
    if op.name == "dot" and (lhs.rank, rhs.rank) != (2, 2):
        raise Refused("on anything but matrices")
    order = [*range(lhs.rank - 2), lhs.rank - 1, lhs.rank - 2]
    pairs = (lhs, op.transpose_a), (rhs, op.transpose_b)
    return g("MatMul", *(g("Transpose", x, perm=order) if flips else x for x, flips in pairs))


def _heads(g: Builder, x: Tensor, heads: int, part: int, parts: int) -> str:
    """One of the interleaved projections, as (batch * heads, steps, width)."""
    split = g.reshape(x, 0, -1, parts, x.fixed(2) // (heads * parts))
    return g("Transpose", g("Gather", split, integers(part), axis=2), perm=[1, 0, 2])


@rule("_contrib_interleaved_matmul_selfatt_qk", "_contrib_interleaved_matmul_encdec_qk")
def attention_scores(g: Builder, op: Any, x: Tensor, memory: Tensor | None = None) -> str:
    parts = 1 if memory else 3
    queries = _heads(g, x, op.heads, 0, parts)
    keys = _heads(g, memory, op.heads, 0, 2) if memory else _heads(g, x, op.heads, 1, 3)
    scores = g("MatMul", queries, g("Transpose", keys, perm=[0, 2, 1]))
    return g("Div", scores, x.scalar(math.sqrt(x.fixed(2) // (op.heads * parts))))


@rule("_contrib_interleaved_matmul_selfatt_valatt", "_contrib_interleaved_matmul_encdec_valatt")
def attention_values(g: Builder, op: Any, x: Tensor, weights: Tensor) -> str:
    parts = 3 if "selfatt" in op.name else 2
    mixed = g("MatMul", weights, _heads(g, x, op.heads, parts - 1, parts))
    return g.reshape(g("Transpose", mixed, perm=[1, 0, 2]), 0, -1, x.fixed(2) // parts)
