"""Cutting arrays along axes."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from addback.core.entries import Entries
from addback.core.errors import MXNetError
from addback.core.spec import CSR, DENSE, Spec
from addback.core.strides import Region
from addback.core.types import Array, Shape, check_shape
from addback.ops.definitions.shared.axes import normalize_axis
from addback.ops.definitions.shared.broadcasting import reshaped
from addback.ops.gradient import Namespace
from addback.ops.operator import MAX_OPERANDS, Op
from addback.ops.patch import Patch
from addback.ops.registry import register


def _resized(shape: Shape, axis: int, size: int) -> Shape:
    return (*shape[:axis], size, *shape[axis + 1 :])


def _squeezed(part: Shape, axis: int) -> Shape:
    if part[axis] != 1:
        raise MXNetError(f"squeeze_axis needs parts of size 1, but they have shape {part}")
    return part[:axis] + part[axis + 1 :]


class _Sliced(Op):
    begin: tuple[int | None, ...]
    end: tuple[int | None, ...]
    step: tuple[int | None, ...] = ()

    def validate(self) -> None:
        if len(self.end) != len(self.begin) or len(self.step) not in (0, len(self.begin)):
            raise MXNetError(f"begin, end and step differ in length in {self!r}")
        if 0 in self.step:
            raise MXNetError(f"step {self.step} holds a 0")

    def slices(self) -> tuple[slice, ...]:
        return tuple(map(slice, self.begin, self.end, self.step or (None,) * len(self.begin)))

    def ranges(self, whole: Shape) -> list[range]:
        """The indices that are selected along each axis."""
        if len(self.begin) > len(whole):
            raise MXNetError(f"begin {self.begin} has more axes than shape {whole}")
        cut = [range(size)[part] for size, part in zip(whole, self.slices())]
        return cut + [range(size) for size in whole[len(cut) :]]


@register("slice", "crop")
class Slice(_Sliced):
    """y = x[begin[0]:end[0]:step[0], begin[1]:end[1]:step[1], ...], as in Python."""

    def infer_shape(self, data: Shape) -> Shape:
        return tuple(map(len, self.ranges(data)))

    def reference(self, data: Array) -> Any:
        return data[self.slices()]

    def infer_storage(self, data: Spec) -> str:
        return CSR if data.stype == CSR and set(self.step) <= {None, 1} else DENSE

    def sparse_inputs(self, data: Spec) -> Collection[int]:
        return [0]

    def sparse_reference(self, data: Entries) -> Any:
        ranges = self.ranges(data.shape)
        shape, rows = tuple(map(len, ranges)), ranges[0]
        # Only the entries from the first row to the last are looked at.
        width = data.shape[1] if data.stype == CSR else 1
        bounds = (min(rows[0], rows[-1]), max(rows[0], rows[-1]) + 1) if rows else (0, 0)
        near = slice(*np.searchsorted(data.keys, [bound * width for bound in bounds]))
        keys, values = data.keys[near], data.values[near]
        if data.stype == CSR and ranges == [range(*bounds), range(width)]:
            return Entries(shape, CSR, keys - bounds[0] * width, values)
        new_keys, is_kept = np.zeros_like(keys), np.ones(len(keys), bool)
        for axis, old in zip(ranges, np.divmod(keys, width) if data.stype == CSR else [keys]):
            new, rest = np.divmod(old - axis.start, axis.step)
            is_kept &= (rest == 0) & (new >= 0) & (new < len(axis))
            new_keys = new_keys * len(axis) + new
        kept = np.flatnonzero(is_kept)
        kept = kept[np.argsort(new_keys[kept], kind="stable")]
        within: Any = () if data.stype == CSR else self.slices()[1:]
        return Entries(shape, data.stype, new_keys[kept], values[(kept, *within)])

    def regions(self, data: Region) -> list[Region]:
        return [data.sliced(self.ranges(data.shape))]

    def gradient(self, F: Namespace[Any], grad: Any, shapes: tuple[Shape, ...]) -> Any:
        inverse = Unslice(begin=self.begin, end=self.end, step=self.step, shape=shapes[0])
        return F.apply(inverse, [reshaped(F, grad, self.infer_shape(shapes[0]))])


@register("_unslice")
class Unslice(_Sliced):
    """Zeros of `shape`, with x where `slice` would take it from: the gradient of every slice."""

    shape: tuple[int, ...]

    def result_shapes(self, shapes: Sequence[Shape]) -> list[Shape]:
        check_shape(self.shape)
        if list(shapes) != [part := tuple(map(len, self.ranges(self.shape)))]:
            raise MXNetError(f"data has shape {shapes[0]}, but the slice has shape {part}")
        return [self.shape]

    def reference(self, data: Array) -> Any:
        return Patch(self.shape, self.slices(), data)

    def gradient(self, F: Namespace[Any], grad: Any, shapes: tuple[Shape, ...]) -> Any:
        return reshaped(F, F.slice(grad, begin=self.begin, end=self.end, step=self.step), shapes[0])


@register("slice_axis")
class SliceAxis(Op):
    """The elements from `begin` up to `end` (None: the last) along `axis`.

    Negative positions count from the end.
    """

    axis: int
    begin: int
    end: int | None = None

    def bounds(self, data: Shape) -> tuple[int, int, int]:
        """The axis, begin and end, all counted from the front."""
        axis = normalize_axis(self.axis, data)
        size = data[axis]
        end = size if self.end is None else self.end
        begin, end = (bound + size if bound < 0 else bound for bound in (self.begin, end))
        may_be_empty = size == 0 or self.np_shape
        if not 0 <= begin <= end <= size or (begin == end and not may_be_empty):
            raise MXNetError(
                f"begin {self.begin} and end {self.end} are no range in axis {axis} of {data}"
            )
        return axis, begin, end

    def infer_shape(self, data: Shape) -> Shape:
        axis, begin, end = self.bounds(data)
        return _resized(data, axis, end - begin)

    def reference(self, data: Array) -> Any:
        return data[(slice(None),) * (self.axis % data.ndim) + (slice(self.begin, self.end),)]

    def regions(self, data: Region) -> list[Region]:
        axis, begin, end = self.bounds(data.shape)
        return [data.cut(axis, begin, end - begin)]

    def gradient(self, F: Namespace[Any], grad: Any, shapes: tuple[Shape, ...]) -> Any:
        if 0 in grad.shape:
            return None
        axis, begin, end = self.bounds(shapes[0])
        whole = (None,) * axis
        return Slice(begin=(*whole, begin), end=(*whole, end)).gradient(F, grad, shapes)


@register("SliceChannel", "split")
class SliceChannel(Op):
    """Splits `axis` into `num_outputs` equal parts. `squeeze_axis` drops it, if left at 1."""

    num_outputs: int
    axis: int = 1
    squeeze_axis: bool = False

    def validate(self) -> None:
        if self.num_outputs < 1:
            raise MXNetError(f"num_outputs is {self.num_outputs}, expected at least 1")

    def output_names(self) -> tuple[str, ...]:
        return tuple(f"output{i}" for i in range(self.num_outputs))

    def part_shape(self, data: Shape) -> Shape:
        axis = normalize_axis(self.axis, data)
        if data[axis] % self.num_outputs:
            raise MXNetError(
                f"cannot split axis {axis} of {data} in {self.num_outputs} equal parts"
            )
        return _resized(data, axis, data[axis] // self.num_outputs)

    def infer_shape(self, data: Shape) -> Shape:
        part, axis = self.part_shape(data), normalize_axis(self.axis, data)
        return _squeezed(part, axis) if self.squeeze_axis else part

    def reference(self, data: Array) -> Any:
        return np.split(data, self.num_outputs, self.axis)

    def regions(self, data: Region) -> list[Region]:
        size = data.shape[self.axis] // self.num_outputs
        return [data.cut(self.axis, i * size, size) for i in range(self.num_outputs)]

    def gradient(self, F: Namespace[Any], grads: list[Any], shapes: tuple[Shape, ...]) -> Any:
        part = self.part_shape(shapes[0])
        return F.Concat(*(reshaped(F, grad, part) for grad in grads), dim=self.axis)


@register("_split_v2")
class SplitV2(Op):
    """Splits `axis` into parts that start at `indices`, or into `sections` parts.

    If sections cannot be equal, the first are longer by 1. `squeeze_axis` drops the axis.
    """

    indices: tuple[int, ...]
    axis: int = 1
    squeeze_axis: bool = False
    sections: int = 0

    def validate(self) -> None:
        if not 0 <= self.sections <= MAX_OPERANDS:
            raise MXNetError(f"sections is {self.sections}, expected 1 to {MAX_OPERANDS}")
        if not self.sections and self.indices[:1] != (0,):
            raise MXNetError(f"expected sections, or indices that start at 0, in {self!r}")

    def output_names(self) -> tuple[str, ...]:
        count = self.sections or len(self.indices)
        return self.outputs if count == 1 else tuple(f"output{i}" for i in range(count))

    def starts(self, size: int) -> Sequence[int]:
        if not self.sections:
            # With NumPy's shapes they are the bounds of slices: negative, or beyond the end.
            return [len(range(size)[:i]) for i in self.indices] if self.np_shape else self.indices
        length, longer = divmod(size, self.sections)
        return [i * length + min(i, longer) for i in range(self.sections)]

    def part_shapes(self, data: Shape) -> list[Shape]:
        axis = normalize_axis(self.axis, data)
        sizes = [end - begin for begin, end in pairwise([*self.starts(data[axis]), data[axis]])]
        if min(sizes) < 0:
            raise MXNetError(f"indices {self.indices} do not ascend within axis {axis} of {data}")
        return [_resized(data, axis, size) for size in sizes]

    def infer_shape(self, data: Shape) -> list[Shape]:
        parts, axis = self.part_shapes(data), normalize_axis(self.axis, data)
        return [_squeezed(part, axis) for part in parts] if self.squeeze_axis else parts

    def reference(self, data: Array) -> Any:
        return np.split(data, self.starts(data.shape[self.axis])[1:], self.axis)

    def regions(self, data: Region) -> list[Region]:
        parts = zip(self.starts(data.shape[self.axis]), self.part_shapes(data.shape))
        return [data.cut(self.axis, start, shape[self.axis]) for start, shape in parts]

    def gradient(self, F: Namespace[Any], grads: list[Any], shapes: tuple[Shape, ...]) -> Any:
        parts = zip(grads, self.part_shapes(shapes[0]))
        return F.Concat(*(reshaped(F, grad, shape) for grad, shape in parts), dim=self.axis)
