"""Where the matrices of each kind of product lie in its inputs and in its output."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from addback.core.spec import Spec
from addback.core.steps import Tensor
from addback.core.strides import Region
from addback.core.types import Shape
from addback.ops.definitions.linalg.attention import Scores, WeightedValues
from addback.ops.definitions.linalg.batched import Product
from addback.ops.definitions.linalg.dense import Dot, FullyConnected
from addback.ops.lowering.layouts import plain
from addback.ops.operator import Op


class Matrices(NamedTuple):
    """A stack of matrices within an array, which is first reshaped to `shape`."""

    position: int  # of the array among the inputs, or 0 for the output
    shape: Shape
    order: tuple[int, ...]  # the axes of the stack, if any, then those of the rows and the columns
    part: int | None = None  # the index along the one axis that `order` leaves out

    def flipped(self, flips: bool = True) -> Matrices:
        *stack, rows, columns = self.order
        return self._replace(order=(*stack, columns, rows)) if flips else self

    def within(self, whole: Region) -> Region | None:
        region = whole.reshaped(self.shape)
        if region is not None and self.part is not None:
            (axis,) = set(range(len(self.shape))) - set(self.order)
            region = region.cut(axis, self.part, 1)
        return region and region.transposed(self.order)

    def of(self, tensor: Tensor) -> Tensor:
        region = self.within(tensor.region)
        assert region is not None
        return tensor.part(region)

    def suits(self, spec: Spec) -> bool:
        """Whether the kernels can read them from an array of this layout, and quickly."""
        whole = spec.region()
        region = whole and self.within(whole)
        return bool(region and min(region.strides) >= 0 and 1 in region.strides[-2:])


class Factors(NamedTuple):
    left: Matrices
    right: Matrices
    out: Matrices
    scale: float = 1.0


def taken(specs: Sequence[Spec], stacks: Sequence[Matrices]) -> list[Spec]:
    """Each input as it lies, if that suits all `stacks` in it, or else in the default layout."""
    suits = [[x.suits(spec) for x in stacks if x.position == i] for i, spec in enumerate(specs)]
    return [spec if found and all(found) else plain(spec) for spec, found in zip(specs, suits)]


def factors_of(op: Op, shapes: Sequence[Shape]) -> Factors:
    """`shapes` are those of the inputs."""
    if isinstance(op, FullyConnected):
        hidden, features = shapes[1]
        return _of_matrices(math.prod(shapes[0]) // features, features, hidden, False, True)
    if isinstance(op, Dot):
        return _of_matrices(*op.matrices(*shapes), op.transpose_a, op.transpose_b)
    if isinstance(op, Product):
        arrays = (0, shapes[0]), (1, shapes[1]), (0, op.product_shape(shapes[0], shapes[1]))
        a, b, out = (_of_batch(position, shape, op.row_axis) for position, shape in arrays)
        return Factors(a.flipped(op.transpose_a), b.flipped(op.transpose_b), out, op.scale)
    assert isinstance(op, Scores | WeightedValues)
    output = op.infer_shape(*shapes)
    if isinstance(op, Scores):
        queries = _of_heads(0, shapes[0], op.heads, op.query_parts, 0)
        keys = _of_heads(len(shapes) - 1, shapes[-1], op.heads, op.parts, op.parts - 2)
        scale = 1 / math.sqrt(queries.shape[-1])
        return Factors(queries, keys.flipped(), _of_scores(0, output, op.heads), scale)
    values = _of_heads(0, shapes[0], op.heads, op.parts, op.parts - 1)
    return Factors(_of_scores(1, shapes[1], op.heads), values, _of_heads(0, output, op.heads, 1, 0))


def _of_matrices(m: int, k: int, n: int, flips_left: bool, flips_right: bool) -> Factors:
    left = Matrices(0, (k, m), (1, 0)) if flips_left else Matrices(0, (m, k), (0, 1))
    right = Matrices(1, (n, k), (1, 0)) if flips_right else Matrices(1, (k, n), (0, 1))
    return Factors(left, right, Matrices(0, (m, n), (0, 1)))


def _of_batch(position: int, shape: Shape, row_axis: int) -> Matrices:
    axis = row_axis % len(shape)
    before, after = math.prod(shape[:axis]), math.prod(shape[axis + 1 : -1])
    if after > 1:
        return Matrices(position, (before, shape[axis], after, shape[-1]), (0, 2, 1, 3))
    # Two batch axes stay apart, since attention often has them transposed.
    inner = shape[axis - 1] if axis else 1
    return Matrices(position, (before // inner, inner, shape[axis], shape[-1]), (0, 1, 2, 3))


def _of_heads(position: int, shape: Shape, heads: int, parts: int, part: int) -> Matrices:
    time, batch, width = shape
    return Matrices(
        position, (time, batch, heads, parts, width // heads // parts), (1, 2, 0, 4), part
    )


def _of_scores(position: int, shape: Shape, heads: int) -> Matrices:
    return Matrices(position, (shape[0] // heads, heads, *shape[1:]), (0, 1, 2, 3))
