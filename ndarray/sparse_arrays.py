"""`RowSparseNDArray` and `CSRNDArray`. They differ from NDArray in their layout alone."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NoReturn, Self

import numpy as np

from addback.core import _native
from addback.core.entries import Entries
from addback.core.errors import BadIndex, BadType, BadValue, MXNetError
from addback.core.extras import require
from addback.core.types import Array, as_dtype
from addback.ndarray import views
from addback.ndarray.arithmetic import is_wide
from addback.ndarray.array import NDArray
from addback.ndarray.assignment import assign_array, fits_float
from addback.ndarray.conversion import host_array
from addback.ndarray.invoke import call
from addback.ndarray.keys import checked_key
from addback.ops.python_operators import ARITHMETIC, COMPARISONS, SCALAR_TYPES, Binary


def _method(names: Binary, special: str, in_place: bool = False) -> Callable[[Any, Any], Any]:
    """NDArray's methods pass a scalar at run time, too late to decide on a storage type."""
    inherited, is_reflected = getattr(NDArray, special), special.startswith("__r")

    def method(self: NDArray, other: Any) -> Any:
        out = self if in_place else None
        if isinstance(other, SCALAR_TYPES) and not is_wide(other, self):
            operator = names.reflected if is_reflected else names.scalar
            return call(NDArray, operator, self, scalar=float(other), out=out)
        if isinstance(other, NDArray) and is_reflected:
            return NotImplemented
        if isinstance(other, NDArray) and other.shape == self.shape:
            return call(NDArray, names.same_shape, self, other, out=out)
        return inherited(self, other)

    return method


class BaseSparseNDArray(NDArray):
    """An array that stores only some of its elements. All others are zero.

    Every operator takes one, and can write or add to one, which keeps its storage type.
    """

    def __repr__(self) -> str:
        return f"\n<{type(self).__name__} {'x'.join(map(str, self.shape))} @{self.context}>"

    @property
    def data(self) -> NDArray:
        """A copy of the stored values."""
        return self._part(self._entries().values)

    def _part(self, values: Array) -> NDArray:
        return NDArray._copy_of(values)._placed(self.context)

    def check_format(self, full_check: bool = True) -> None:
        """Raise unless the indices are in range, in order and unique, as every call leaves them."""
        self._entries().checked()

    def astype(self, dtype: Any, copy: bool = True) -> Self:
        """A copy in `dtype` and the same storage type, or without `copy` perhaps itself."""
        if as_dtype(dtype) == self._spec.dtype:
            return super().astype(dtype, copy)
        out = self._zeros(self._spec.in_dtype(as_dtype(dtype)))._placed(self.context)
        return self._call("Cast", dtype=dtype, out=out)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, tuple(self._entries())

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self._of_entries(self._entries())

    def reshape(self, *sizes: Any, **kwargs: Any) -> NoReturn:
        """Refused, since it would be a view. `mx.nd.reshape` gives a dense copy."""
        raise MXNetError(f"a {self.stype} array has no views; use mx.nd.reshape, which copies")

    def __getitem__(self, key: Any) -> Any:
        """`x[:]` is x, and any other key gives a copy. Of a CSR x, `x[i]` is a matrix."""
        if _is_everything(key):
            return self
        items, ranges = checked_key(key, self.shape), []
        items = items[:-1] if items[-1] is ... and len(items) > 1 else items
        for size, item in zip(self.shape, items):
            if isinstance(item, int) and self.stype == "csr" and len(items) == 1:
                ranges.append(range(size)[item : item + 1 or None])
            elif isinstance(item, slice) and (item.step or 1) > 0:
                ranges.append(range(size)[item])
        if len(ranges) == len(items):
            begin, end, step = zip(*((x.start, x.stop, x.step) for x in ranges))
            return self._call("slice", begin=begin, end=end, step=step)
        if len(items) == 1 and isinstance(items[0], int | np.ndarray) and np.ndim(items[0]) <= 1:
            rows = NDArray._copy_of(np.array(items[0], np.int64, ndmin=1))
            taken = self._call("take", indices=rows, mode="wrap")
            return taken[0] if isinstance(items[0], int) else taken
        return views.item(self.tostype("default"), key)

    def __setitem__(self, key: Any, value: Any) -> None:
        """Only `x[:] = value`, which replaces all that x stores."""
        if not _is_everything(key):
            raise BadIndex(f"a {self.stype} array is assigned as a whole: write x[:] = value")
        if fits_float(value) and value == 0:
            call(NDArray, "zeros_like", self.detach(), out=self)
            return
        if not isinstance(value, NDArray):
            with np.errstate(all="ignore"):
                dtype = self._spec.dtype
                value = NDArray._copy_of(host_array(value, dtype).astype(dtype, copy=False))
        assign_array(self, value)

    __hash__ = object.__hash__


for _name, _names in ARITHMETIC.items():
    for _prefix in ("", "r") if _name == "pow" else ("", "r", "i"):
        _special = f"__{_prefix}{_name}__"
        setattr(BaseSparseNDArray, _special, _method(_names, _special, _prefix == "i"))
for _name, _names in COMPARISONS.items():
    setattr(BaseSparseNDArray, f"__{_name}__", _method(_names, f"__{_name}__"))


class RowSparseNDArray(BaseSparseNDArray):
    """Stores whole rows: `x[indices[i]]` is `data[i]`. See `mx.nd.sparse.row_sparse_array`."""

    _num_aux = 1

    @property
    def indices(self) -> NDArray:
        """A copy of the numbers of the stored rows, which rise, as int64."""
        return self._part(self._entries().keys)

    def retain(self, *args: Any, **kwargs: Any) -> RowSparseNDArray:
        """`mx.nd.sparse.retain` with this array as its first input."""
        kept: RowSparseNDArray = call(NDArray, "_sparse_retain", self, *args, **kwargs)
        return kept


class CSRNDArray(BaseSparseNDArray):
    """A matrix in which row i has `data[indptr[i]:indptr[i + 1]]` at as many of `indices`.

    See `mx.nd.sparse.csr_matrix`.
    """

    _num_aux = 2

    @property
    def indices(self) -> NDArray:
        """A copy of the column of each stored element, as int64. They rise within a row."""
        return self._part(self._entries().coordinates()[1])

    @property
    def indptr(self) -> NDArray:
        """Where each row starts in `data`, and where the last ends, as int64."""
        return self._part(self._entries().pointers())

    def asscipy(self) -> Any:
        """A copy as a `scipy.sparse.csr_matrix`."""
        if self.dtype is np.float16:
            raise BadType("SciPy has no sparse float16; use astype('float32') first")
        entries = self._entries()
        parts = entries.values.copy(), entries.coordinates()[1], entries.pointers()
        return require("scipy.sparse", "scipy").csr_matrix(parts, self.shape)


def _is_everything(key: Any) -> bool:
    return key is ... or (type(key) is slice and key == slice(None))


def _unpickled(*fields: Any) -> NDArray:
    entries = Entries(*fields)
    if len(entries.keys) != len(entries.values):
        raise BadValue("a pickled sparse array has more keys than values, or fewer")
    return NDArray._of_entries(entries.checked())


_native.set_array_types(NDArray, RowSparseNDArray, CSRNDArray)
