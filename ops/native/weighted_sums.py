"""Kernels that are linear along the rows of an image and along its columns."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from addback.core.spec import Spec
from addback.core.types import Array, Shape
from addback.ops.definitions.shared.sums import SHORT_SUM
from addback.ops.lowering.emit import native_step
from addback.ops.lowering.kernel import Call, Kernel, require
from addback.ops.lowering.layouts import channels_last


class Matrix(NamedTuple):
    """Along one axis, output `outputs[k]` takes `shares[k]` of input `inputs[k]`."""

    outputs: Array
    inputs: Array
    shares: Array

    @classmethod
    def of_windows(cls, starts: Array, ends: Array, shares: Array) -> Matrix:
        """Output i takes shares[i] of each input from starts[i] up to ends[i]."""
        lengths = ends - starts
        outputs = np.repeat(np.arange(len(starts)), lengths)
        skips = starts - (np.cumsum(lengths) - lengths)
        return cls(outputs, np.arange(len(outputs)) + skips[outputs], shares[outputs])

    def transposed(self) -> Matrix:
        return Matrix(self.inputs, self.outputs, self.shares)


def image_sizes(shape: Shape) -> dict[str, int]:
    return dict(zip(("images", "channels", "height", "width"), shape, strict=True))


def weighted_sums(call: Call, rows: Matrix, columns: Matrix) -> Kernel:
    """From input 0, which alone is read, to output 0."""
    data, output = channels_last(call.inputs[0]), channels_last(call.outputs[0])
    parameters = {
        "images": data.shape[0],
        "channels": data.shape[1],
        "y": _table(rows, data, output, 2),
        "x": _table(columns, data, output, 3),
    }
    emit = native_step("weighted_sums", parameters, ["data"], ["out"])
    return Kernel([data, *[None] * (len(call.inputs) - 1)], [output], emit, accumulates={0})


def _table(matrix: Matrix, data: Spec, output: Spec, axis: int) -> dict[str, object]:
    used = np.flatnonzero(matrix.shares)  # 0 * inf would be NaN
    used = used[np.argsort(matrix.outputs[used], kind="stable")]
    starts = np.searchsorted(matrix.outputs[used], np.arange(output.shape[axis] + 1))
    require(np.diff(starts).max() <= SHORT_SUM, "its long sums lose digits")
    tables = {"starts": starts, "pixels": matrix.inputs[used], "shares": matrix.shares[used]}
    return {"size": data.shape[axis], **{name: table.tolist() for name, table in tables.items()}}
