"""The step of ops/native/src/expression.cpp: a formula, on float32 tensors with any strides."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from addback.core import _native
from addback.core.spec import Spec
from addback.core.steps import Tensor
from addback.core.strides import Region
from addback.core.types import FLOAT32, Shape
from addback.ops import formula
from addback.ops.formula import Term

MAX_TERMS, MAX_INPUTS = 62, 16
SMALL_TILE = 64  # elements, below which moving on to the next tile costs more than computing one

NativeStep: TypeAlias = tuple[_native.Routine, Sequence[Tensor], Sequence[Tensor]]

(_IDENTITY,) = formula.inputs(1)


class _Axis(NamedTuple):
    size: int
    strides: tuple[int, ...]  # of each input, and then of the result


def fits(terms: Sequence[Term]) -> bool:
    """Whether one step can compute a formula that is made of these."""
    return len(terms) <= MAX_TERMS and sum(x.primitive == "input" for x in terms) <= MAX_INPUTS


def evaluation(
    term: Term,
    inputs: Sequence[Tensor],
    out: Tensor,
    adds: bool,
    threads: int,
    reduction: str = "",
    shape: Shape | None = None,
) -> NativeStep:
    """out = or += `term`, of inputs that are broadcast to the shape of `out`, which may be one.

    With a `reduction` ("sum", "mean", "max" or "min") they are broadcast to `shape`, and the values
    are combined along the axes that `out` would have to be broadcast along.
    """
    shape = out.spec.shape if shape is None else shape
    terms = term.in_order()
    position = {each: index for index, each in enumerate(terms)}
    used = sorted({int(each.number) for each in terms if each.primitive == "input"})
    read = [inputs[index] for index in used]
    parameters = {
        "terms": [
            {
                "primitive": each.primitive,
                "operands": [position[operand] for operand in each.operands],
                "number": used.index(int(each.number))
                if each.primitive == "input"
                else each.number,
            }
            for each in terms
        ],
        **_walk(shape, *(tensor.region for tensor in (*read, out))),
        "reduction": "sum" if reduction == "mean" else reduction,
        "divisor": math.prod(shape) // out.spec.size if reduction == "mean" else 1,
        "adds": adds,
        "threads": threads,
    }
    return _native.kernel("expression", parameters, inputs=read, out=out)


@lru_cache(maxsize=1024)
def _walk(shape: Shape, *own: Region) -> dict[str, object]:
    """The order in which the elements of these arrays are visited, as the kernel's parameters."""
    regions = [region.broadcast(shape) for region in own]
    axes = [_Axis(*axis) for axis in zip(shape, zip(*(x.strides for x in regions))) if axis[0] > 1]
    # The walk follows the memory of the largest array.
    leader = max(reversed(range(len(own))), key=lambda i: math.prod(own[i].shape))
    axes = _tiled(_merged(sorted(axes, key=lambda axis: -abs(axis.strides[leader]))), len(regions))
    return {
        "shape": [axis.size for axis in axes],
        "strides": list(zip(*(axis.strides for axis in axes))),
        "starts": [region.start for region in regions],
    }


def copying(source: Tensor, target: Tensor, adds: bool, threads: int) -> NativeStep:
    """Unless it adds, the tensors may have any one dtype of 4 or 8 bytes."""
    if source.spec.dtype != FLOAT32:
        assert not adds
        source, target = _as_words(source), _as_words(target)
    return evaluation(_IDENTITY, [source], target, adds, threads)


def _as_words(tensor: Tensor) -> Tensor:
    (shape, strides, _), count = tensor.region, tensor.spec.dtype.itemsize // 4
    words = Region((*shape, count), (*(count * stride for stride in strides), 1))
    return tensor.seen_as(Spec.of_region(words, FLOAT32))


def flat_evaluation(
    term: Term, inputs: Sequence[Tensor], out: Tensor, adds: bool, threads: int
) -> NativeStep:
    """`evaluation` for tensors that all have one shape and one layout, which may be blocked."""
    flat = Spec((out.spec.nbytes // out.spec.dtype.itemsize,))
    return evaluation(term, [x.seen_as(flat) for x in inputs], out.seen_as(flat), adds, threads)


def _merged(axes: Sequence[_Axis]) -> list[_Axis]:
    """Neighbours become one axis where every array runs on from one into the other."""
    merged: list[_Axis] = []
    for size, strides in axes:
        if merged and merged[-1].strides == tuple(size * stride for stride in strides):
            size *= merged.pop().size
        merged.append(_Axis(size, strides))
    return merged


def _tiled(axes: Sequence[_Axis], arrays: int) -> list[_Axis]:
    """At least two axes, of which the last but one is the best for the rows of a tile."""
    *outer, last = [_Axis(1, (1,) * arrays)] * (2 - len(axes)) + list(axes)
    rows = len(outer) - 1
    for array, step in enumerate(map(abs, last.strides)):
        closer = [i for i, axis in enumerate(outer) if 0 < abs(axis.strides[array]) < step]
        if closer:  # the array is transposed
            rows = min(closer, key=lambda i: abs(outer[i].strides[array]))
    if outer[rows].size * last.size < SMALL_TILE:
        rows = max(range(len(outer)), key=lambda i: outer[i].size)
    return [*outer[:rows], *outer[rows + 1 :], outer[rows], last]
