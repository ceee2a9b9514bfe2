"""Reading and writing through NumPy's basic and advanced indexing."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import Array, DType, Shape
from addback.ops.definitions.shape.slicing import Slice
from addback.ops.definitions.shared.broadcasting import sum_to_shape
from addback.ops.gradient import Namespace
from addback.ops.operator import Op
from addback.ops.patch import Patch
from addback.ops.registry import register

_SLICE_FIELDS = "start", "stop", "step"
_WORDS = {"...": Ellipsis, "None": None}


def _parse_item(text: str, arrays: Iterator[Array]) -> Any:
    if text == "@":
        return next(arrays)
    if text in _WORDS:
        return _WORDS[text]
    if ":" in text:
        return slice(*(int(part) if part.strip() else None for part in text.split(":")))
    return int(text)


class _Indexed(Op):
    variadic = "num_args"
    leading: ClassVar[int]  # how many inputs precede the index arrays

    num_args: int
    key_text: str

    @property
    def own_dtype(self) -> tuple[str, ...]:  # type: ignore[override]
        return self.input_names()[self.leading :]

    @property
    def no_gradient(self) -> tuple[str, ...]:  # type: ignore[override]
        return self.own_dtype

    def validate(self) -> None:
        count = self.key_text.count("@")
        if self.num_args != self.leading + count:
            raise MXNetError(
                f"key {self.key_text!r} takes {self.leading + count} inputs, got {self.num_args}"
            )
        try:
            self.numpy_key([np.zeros(1)] * count)
        except (ValueError, TypeError):
            raise MXNetError(f"key_text {self.key_text!r} is not an index") from None

    def infer_dtype(self, *dtypes: DType) -> DType:
        if any(dtype.kind == "b" for dtype in dtypes[self.leading :]):
            raise MXNetError("an index array has dtype bool, expected positions")
        return dtypes[0]

    def numpy_key(self, indices: Sequence[Array]) -> tuple[Any, ...]:
        arrays = (index.astype(np.intp, copy=False) for index in indices)
        items = self.key_text.split(",") if self.key_text.strip() else []
        return tuple(_parse_item(item.strip(), arrays) for item in items)

    def select(self, data: Array, indices: Sequence[Array]) -> Any:
        # An infinite or NaN index has no defined conversion to an integer.
        if not all(np.isfinite(index).all() for index in indices if index.dtype.kind == "f"):
            raise MXNetError("an index is not finite")
        try:
            return data[self.numpy_key(indices)]
        except (IndexError, ValueError, OverflowError) as error:
            raise MXNetError(f"cannot index {data.shape} by [{self.key_text}]: {error}") from None

    def selected_shape(self, data: Shape, indices: Sequence[Shape]) -> Shape:
        hollow = np.empty(data, np.dtype([]))  # elements of no bytes, so nothing is allocated

        def selected_by(shape: Shape) -> Shape:
            zeros = [np.broadcast_to(np.intp(0), shape)] * len(indices)
            return tuple(self.select(hollow, zeros).shape)

        try:
            joint = np.broadcast_shapes(*indices)
        except ValueError:
            raise MXNetError(f"index arrays of shapes {indices} do not broadcast") from None
        if not joint or 0 in joint:
            return selected_by(joint)
        # NumPy visits every index, so two tiny stand-ins show where the indices' axes go.
        one, two = selected_by((1,)), selected_by((2,))
        at = next(axis for axis, size in enumerate(one) if size != two[axis])
        return one[:at] + joint + one[at + 1 :]


@register("_index")
class Index(_Indexed):
    """y = data[key], as in NumPy. The inputs are data and then the index arrays.

    `key_text` has comma-separated items: an integer, `start:stop:step`, `...`, `None`, or `@` for
    the next index array. Float indices are truncated.
    """

    leading = 1

    def infer_shape(self, data: Shape, *indices: Shape) -> Shape:
        return self.selected_shape(data, indices)

    def reference(self, data: Array, *indices: Array) -> Any:
        return self.select(data, indices)

    def as_slice(self, rank: int) -> Slice:
        """What a key without index arrays selects, but with every axis of the data and no other."""
        items = [item for item in self.numpy_key([]) if item is not None]
        if ... in items:
            at = items.index(...)
            items[at : at + 1] = [slice(None)] * (rank - len(items) + 1)
        parts = [x if isinstance(x, slice) else slice(x, x + 1 or None) for x in items]
        begin, end, step = (tuple(getattr(x, name) for x in parts) for name in _SLICE_FIELDS)
        return Slice(begin=begin, end=end, step=step)

    def gradient(self, F: Namespace[Any], grad: Any, inputs: list[Any]) -> Any:
        data, *indices = inputs
        if not indices:
            return self.as_slice(len(data.shape)).gradient(F, grad, (data.shape,))
        inverse = _Unindex(num_args=self.num_args, key_text=self.key_text, shape=data.shape)
        return F.apply(inverse, [grad, *indices])


class _Unindex(_Indexed):
    """The gradient of `_index` with index arrays. The inputs are the head gradient and those."""

    name = "_index.backward"
    leading = 1

    shape: tuple[int, ...]

    def infer_shape(self, *shapes: Shape) -> Shape:
        return self.shape

    def reference(self, grad: Array, *indices: Array) -> Any:
        values = grad.reshape(self.selected_shape(self.shape, [index.shape for index in indices]))
        return Patch(self.shape, self.numpy_key(indices), values, repeats=True)

    def gradient(self, F: Namespace[Any], grad: Any, inputs: list[Any]) -> Any:
        return F.apply(Index(num_args=self.num_args, key_text=self.key_text), [grad, *inputs[1:]])


@register("_index_assign")
class IndexAssign(_Indexed):
    """A copy of data with y[key] = value. The inputs are data, value and the index arrays.

    The key is that of `_index`. Of several writes to one element, the last one stays.
    """

    leading = 2

    def infer_shape(self, data: Shape, value: Shape, *indices: Shape) -> Shape:
        selected = self.selected_shape(data, indices)
        padded = (1,) * len(value) + selected
        if any(size not in (1, room) for size, room in zip(value[::-1], padded[::-1])):
            raise MXNetError(f"cannot assign shape {value} to a selection of shape {selected}")
        return data

    def reference(self, data: Array, value: Array, *indices: Array) -> Any:
        rank = self.select(data, indices).ndim  # also checks that the indices are in range
        result = data.copy()
        result[self.numpy_key(indices)] = value.reshape(value.shape[max(value.ndim - rank, 0) :])
        return result

    def backward(self, grad: Array, inputs: list[Array]) -> Any:
        _, value, *indices = inputs
        key = self.numpy_key(indices)
        selected = grad[key]
        if indices:  # a write that a later one replaces has no effect
            writes = np.arange(selected.size).reshape(selected.shape)
            last = np.empty(grad.shape, np.intp)
            last[key] = writes
            selected = np.where(last[key] == writes, selected, 0)
        kept = grad.copy()
        kept[key] = 0
        return kept, sum_to_shape(selected, value.shape)
