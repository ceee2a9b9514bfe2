"""What follows at one node while some of its shapes are known only in part.

Shape rules take whole shapes. So `probed` runs them on stand-ins for the unknown sizes, which
serves any operator. `tied` knows the operators whose inputs must agree with each other, which
stand-ins would not, and those whose output tells the rank of the input.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

from addback.core.errors import MXNetError
from addback.core.types import Shape
from addback.ops.definitions.elementwise.binary import Broadcast
from addback.ops.operator import UNKNOWN, Op

Shapes = Sequence[Shape | None]  # those of a node's inputs, and then of its results
Findings = Iterator[tuple[int, Shape]]  # each with its position in those
_Axis = tuple[int, int]  # a position, and an axis of the shape there

# Two stand-ins for an unknown size, with many divisors so that reshapes and splits accept them.
_SMALL, _LARGE = 960, 1920
# A bound may lie beyond the end of an axis, so these say nothing of an axis of unknown size.
_SLICES = ("slice", "slice_axis")
_KEEP_RANK = ("Convolution", "Deconvolution", "Pooling", "Pad", "SwapAxis", *_SLICES)


def probed(op: Op, shapes: Shapes) -> Findings:
    """The sizes that no unknown one affects, and the unknown ones that a known size betrays."""
    count = len(op.input_names())
    unknown = [
        (position, axis)
        for position, shape in enumerate(shapes[:count])
        for axis, size in enumerate(shape or ())
        if size == UNKNOWN
    ]
    base = dict.fromkeys(unknown, _SMALL)
    small, large = _trial(op, shapes, base), _trial(op, shapes, dict.fromkeys(unknown, _LARGE))
    for position, (one, other) in enumerate(zip(small, large)):
        if one is not None and other is not None and len(one) == len(other):
            sizes = [a if a == b else UNKNOWN for a, b in zip(one, other)]
            if op.name in _SLICES:
                sizes = [UNKNOWN if (0, axis) in base else n for axis, n in enumerate(sizes)]
            if UNKNOWN in (shapes[position] or (UNKNOWN,)):
                yield position, tuple(sizes)

    # The known sizes that depend on unknown ones.
    clues = [
        (position, axis)
        for position, found in enumerate(zip(shapes, small, large))
        for axis, (size, a, b) in enumerate(zip(*(shape or () for shape in found)))
        if size != UNKNOWN and a != b
    ]
    for place in unknown if clues and not op.is_open else ():
        moved = _trial(op, shapes, base | {place: _LARGE})
        for clue in clues:
            depends_on_it_alone = _size(moved, clue) == _size(large, clue)
            if depends_on_it_alone and (size := _solve(op, shapes, base, place, clue)):
                rank = len(shapes[place[0]] or ())
                yield place[0], tuple(size if i == place[1] else UNKNOWN for i in range(rank))


def _size(shapes: Shapes, place: _Axis) -> int:
    shape = shapes[place[0]] if shapes else None
    return shape[place[1]] if shape and place[1] < len(shape) else UNKNOWN


def _trial(op: Op, shapes: Shapes, stand_ins: Mapping[_Axis, int]) -> Shapes:
    """All the shapes, given these sizes. Nothing if they do not suit the operator."""
    names = op.input_names()
    filled = [
        shape and tuple(stand_ins.get((position, axis), size) for axis, size in enumerate(shape))
        for position, shape in enumerate(shapes[: len(names)])
    ]
    try:
        expected = op.expected_shapes(filled)
        inputs = [expected.get(name, shape) for name, shape in zip(names, filled)]
        whole = [shape for shape in inputs if shape is not None]
        return [*whole, *op.result_shapes(whole)] if len(whole) == len(inputs) else inputs
    except MXNetError:
        return []


def _solve(op: Op, shapes: Shapes, base: dict[_Axis, int], place: _Axis, clue: _Axis) -> int | None:
    """The size at `place` that gives the one at `clue`, unless several do, as under a stride."""

    def result(size: int) -> int:
        return _size(_trial(op, shapes, base | {place: size}), clue) if size > 0 else UNKNOWN

    wanted, low, high = _size(shapes, clue), result(_SMALL), result(_LARGE)
    size = _SMALL + (wanted - low) * (_LARGE - _SMALL) // (high - low)
    return size if [n for n in range(size - 1, size + 2) if result(n) == wanted] == [size] else None


def tied(op: Op, shapes: Shapes) -> Findings:
    """The sizes that equal another of this node, or that make up a sum."""
    count = len(op.input_names())
    if isinstance(op, Broadcast):
        yield from _broadcast(*shapes[:2])
    if op.name in _KEEP_RANK and shapes[0] is None and (output := shapes[count]):
        yield 0, (UNKNOWN,) * len(output)
    labels = _labels(op, shapes, count)
    if any(shape is not None and len(shape) != len(row) for shape, row in zip(shapes, labels)):
        return  # the operator's own rule explains this, once the sizes are known
    sizes = {
        label: size
        for shape, row in zip(shapes, labels)
        for label, size in zip(row, shape or ())
        if size != UNKNOWN
    }
    if op.name == "Concat" and labels:
        _complete_sum(sizes, count)
    for position, row in enumerate(labels):
        yield position, tuple(sizes.get(label, UNKNOWN) for label in row)


def _broadcast(lhs: Shape | None, rhs: Shape | None) -> Findings:
    if lhs is not None and rhs is not None:
        rank = max(len(lhs), len(rhs))
        pairs = zip(*((1,) * (rank - len(shape)) + shape for shape in (lhs, rhs)))
        yield 2, tuple(b if a == 1 or (a == UNKNOWN and b != 1) else a for a, b in pairs)


def _labels(op: Any, shapes: Shapes, count: int) -> Sequence[Sequence[Hashable]]:
    """A label for each axis of each shape. Axes with the same label have the same size."""
    ranks = [len(shape) for shape in shapes if shape]
    if not ranks:
        return []
    axes: list[Hashable] = list(range(ranks[0]))
    if op.name == "transpose":
        order = [axis % len(axes) for axis in op.axes] or axes[::-1]
        return [axes, order] if set(order) == set(axes) else []
    if op.name == "Concat" and -len(axes) <= op.dim < len(axes):
        joined = op.dim % len(axes)
        return [[("part", i) if a == joined else a for a in axes] for i in range(count + 1)]
    if op.name == "SliceChannel" and (part := next(filter(None, shapes[1:]), None)):
        axes = list(range(len(part) + op.squeeze_axis))
        cut = op.axis % len(axes)
        parts = [axis for axis in axes if axis != cut or not op.squeeze_axis]
        return [["whole" if axis == cut else axis for axis in axes], *[parts] * op.num_outputs]
    if op.name == "stack" and (output := shapes[count]):
        axes = list(range(len(output)))
        return [*[[axis for axis in axes if axis != op.axis % len(axes)]] * count, axes]
    if op.name in ("dot", "batch_dot") and (output := shapes[count]):
        return _product_labels(op, shapes[0], shapes[1], output)
    if op.name in ("_np_dot", "_npi_matmul") and shapes[0] and shapes[1]:
        left, right = (
            [(side, axis) for axis in range(len(x or ()))] for side, x in enumerate(shapes[:2])
        )
        right[max(len(right) - 2, 0)] = left[-1]
        return [left, right]
    return []


def _product_labels(
    op: Any, lhs: Shape | None, rhs: Shape | None, output: Shape
) -> Sequence[Sequence[Hashable]]:
    axes: list[Hashable] = list(range(len(output)))
    if op.name == "batch_dot":
        batch, rows, columns = axes[:-2], axes[-2:-1], axes[-1:]
    elif (lhs or rhs) and len(output) > 1:  # one axis may also come from two vectors
        cut = len(lhs) - 1 if lhs else len(output) - len(rhs or ()) + 1
        batch, rows, columns = [], axes[:cut], axes[cut:]
    else:
        return []
    return [
        [*batch, "inner", *rows] if op.transpose_a else [*batch, *rows, "inner"],
        [*batch, *columns, "inner"] if op.transpose_b else [*batch, "inner", *columns],
        axes,
    ]


def _complete_sum(sizes: dict[Hashable, int], count: int) -> None:
    """The last part is the sum of the others, so any one of them follows from the rest."""
    missing = [i for i in range(count + 1) if ("part", i) not in sizes]
    given = sum(sizes.get(("part", i), 0) for i in range(count))
    if missing == [count]:
        sizes["part", count] = given
    elif len(missing) == 1:
        if (whole := sizes["part", count]) < given:
            raise MXNetError(f"inputs of {given} elements along dim cannot make up {whole}")
        sizes["part", missing[0]] = whole - given
