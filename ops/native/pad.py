"""Pad, in its input's layout."""

from __future__ import annotations

import numpy as np

from addback.core import tags
from addback.core.spec import Spec
from addback.ops.definitions.shape.repetition import Pad
from addback.ops.lowering.emit import native_step
from addback.ops.lowering.kernel import Call, Kernel, kernel, require
from addback.ops.lowering.layouts import channels_last, plain
from addback.ops.native.weighted_sums import Matrix, weighted_sums


@kernel("native", Pad)
def forward(op: Pad, call: Call) -> Kernel:
    return _padding(call, op.margins(), op.mode, op.constant_value)


@kernel("native", Pad, method="backward")
def backward(op: Pad, call: Call) -> Kernel:
    if op.mode == "constant":
        return _padding(call, [(-before, -after) for before, after in op.margins()], op.mode, 0)
    shape = call.outputs[0].shape
    require(len(shape) == 4 and not any(op.pad_width[:4]), "it folds only the margins of images")

    def matrix(size: int, margin: tuple[int, int]) -> Matrix:
        sources = np.pad(np.arange(size), margin, op.mode)
        return Matrix(sources, np.arange(len(sources)), np.ones(len(sources)))

    return weighted_sums(call, *map(matrix, shape[2:], op.margins()[2:]))


def _padding(call: Call, margins: list[tuple[int, int]], mode: str, value: float) -> Kernel:
    given = call.inputs[0]
    rank, is_plain = len(given.shape), given.is_plain or not given.tag
    arrange = plain if is_plain else channels_last
    data: Spec = arrange(given)
    order = list(range(rank)) if data.tag == tags.DEFAULT else [0, *range(2, rank), 1]
    inner = 1
    while len(order) > 1 and not any(margins[order[-1]]):
        inner *= data.shape[order.pop()]
    axes = [{"size": data.shape[i], "before": margins[i][0], "after": margins[i][1]} for i in order]
    filling = {"repeats_edge": mode == "edge", "reflects": mode == "reflect", "value": value}
    emit = native_step("pad", {"axes": axes, "inner": inner, **filling}, ["data"], ["out"])
    return Kernel([data], [arrange(call.outputs[0])], emit, accumulates={0})
