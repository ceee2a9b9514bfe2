"""`x[key]` and `x[key] = value`."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, Self

import numpy as np

from addback.core import settings
from addback.core.errors import BadType, BadValue, out_of_memory
from addback.core.types import Array, DType, Shape
from addback.ndarray.autograd.tape import record, state
from addback.ndarray.conversion import host_array
from addback.ndarray.invoke import invoke
from addback.ndarray.keys import Key, checked_key, contiguous_run, key_text
from addback.ndarray.shaping import Shaping
from addback.ops.operator import Op
from addback.ops.registry import find

_ALL = slice(None)
_COPY = find("_copy")()


def fits_float(value: Any) -> bool:
    """Whether `value` is a Python number that an operator's float attribute holds exactly."""
    return isinstance(value, float) or (isinstance(value, int) and abs(value) <= 2**53)


class Indexing(Shaping):
    """Keys are NumPy's. Integers and slices that select one run of elements give a view."""

    def __len__(self) -> int:
        if not self.shape:
            raise BadType("an array of shape () has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Self]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, key: Any) -> Self:
        shape = self.shape
        if type(key) is int and len(shape) > 1 and 0 <= key < shape[0] and not state.recording:
            return self._view(shape[1:], key * math.prod(shape[1:]))
        key = checked_key(key, shape)
        run = contiguous_run(key, shape)
        if run is None:
            return invoke(type(self), *self._indexed("_index", key))[0]
        selected, start = run
        if shape and not selected and not settings.current.settings.np_shape:
            selected = (1,)
        view = self._view(selected, start)
        if state.recording:
            record(*self._indexed("_index", key), (view,))
        return view

    def __setitem__(self, key: Any, value: Any) -> None:
        dtype = self._spec.dtype
        everything = key is ... or (type(key) is slice and key == _ALL)
        if everything and fits_float(value):
            invoke(type(self), _filler(self.shape, dtype), (), (self,), None, (float(value),))
            return
        key = (...,) if everything else checked_key(key, self.shape)
        if not isinstance(value, Shaping):
            self._assign_values(key, host_array(value, dtype))
        elif everything:
            self._assign_array(value)
        elif state.recording:
            # The tape keeps both operands, which must not change. In a[i] += x both lie in a.
            before, value = self._call("_copy"), value._call("Cast", dtype=dtype)
            invoke(type(self), *before._indexed("_index_assign", key, value), (self,))
        else:
            self._assign_values(key, value._elements())

    def _assign_array(self, value: Shaping) -> None:
        """Replace every element, by operators that go on the tape."""
        shape, dtype = self.shape, self._spec.dtype
        if value.shape != shape:
            sizes = _aligned(value.shape, shape)
            value = value._reshaped(sizes)
            if sizes != shape:
                value = value if value._spec.dtype == dtype else value._call("Cast", dtype=dtype)
                value._call("broadcast_to", shape=shape, out=self)
                return
        if value._spec.dtype == dtype:
            invoke(type(self), _COPY, (value,), (self,))
        else:
            value._call("Cast", dtype=dtype, out=self)

    def _assign_values(self, key: Key, values: Array) -> None:
        # Casts follow C, as those of the Cast operator do, and raise no warning.
        with self._editing() as elements, np.errstate(all="ignore"):
            try:
                if np.may_share_memory(elements, values):
                    values = values.copy()
                elements[key] = values
            except ValueError as error:
                raise BadValue(f"cannot assign to an array of {self.shape}: {error}") from None
            except MemoryError as error:
                raise out_of_memory(error) from None

    def _indexed(self, operator: str, key: Key, *values: Any) -> tuple[Op, tuple[Self, ...]]:
        """An indexing operator for this key, and its inputs."""
        indices = (self._copy_of(item) for item in key if isinstance(item, np.ndarray))
        inputs = (self, *values, *indices)
        return find(operator)(num_args=len(inputs), key_text=key_text(key)), inputs


@lru_cache(maxsize=256)
def _filler(shape: Shape, dtype: DType) -> Op:
    return find("_full")(shape=shape, dtype=dtype, value=0.0)


def _aligned(source: Shape, target: Shape) -> Shape:
    """`source` with the rank of `target`, to which it must broadcast."""
    padded = (1,) * len(target) + source
    extra, sizes = padded[: len(source)], padded[len(source) :]
    if math.prod(extra) != 1 or any(size not in (1, room) for size, room in zip(sizes, target)):
        raise BadValue(f"cannot assign an array of shape {source} to one of {target}")
    return sizes
