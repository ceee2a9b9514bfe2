"""`Handle`: the memory of an array, beneath autograd and the methods that users call."""

from __future__ import annotations

import threading
from typing import Any, ClassVar, Self

import numpy as np

from addback.core import _native, tags
from addback.core.context import check_context
from addback.core.entries import Entries
from addback.core.errors import BadValue, MXNetError
from addback.core.memory import check_dense_fit
from addback.core.spec import Excerpt, Spec
from addback.core.tags import DEFAULT
from addback.core.types import Array, Shape, as_dtype
from addback.ndarray.view_writes import ViewWrites
from addback.ops.definitions.shape.views import Copy
from addback.ops.lowering.cache import run
from addback.ops.lowering.packings import Packings

COPY = Copy()
LARGE_BYTES = 1 << 20  # from here on, a copy to or from NumPy is worth a call on all threads


def is_worth_a_kernel(nbytes: int) -> bool:
    """Not in a loader's thread, whose own team would compete with the one that computes."""
    return nbytes >= LARGE_BYTES and threading.current_thread() is threading.main_thread()


class Handle(_native.RawArray):
    """An array keeps the layout that it was made with, so no reader is ever disturbed."""

    _spec: Spec
    _family: ClassVar[Any]  # the class of which all operands are, dense or sparse
    _is_numpy: ClassVar[bool] = False  # it follows NumPy's rules, whatever the thread's mode
    _origin: Any = None  # where it stands on autograd's tape
    _is_detached = False
    _packings: Packings | None = None  # of a parameter, which seldom changes in inference
    _view_writes: ViewWrites | None = None  # once it has or is a view

    @property
    def shape(self) -> Shape:
        return self._spec.shape

    @property
    def dtype(self) -> Any:
        """The NumPy scalar type of the elements."""
        return self._spec.dtype.type

    @property
    def layout(self) -> str:
        """How the memory is arranged: "default", a oneDNN tag such as "nhwc", or a sparse type."""
        layout = self._spec.layout
        return str(layout.base.layout if isinstance(layout, Excerpt) else layout)

    @classmethod
    def _zeros(cls, spec: Spec) -> Self:
        if spec.is_sparse:
            return cls(spec)
        array = cls(spec.laid_out(DEFAULT))
        array._numpy(writable=True).fill(0)
        return array

    @classmethod
    def _copy_of(cls, values: Array) -> Self:
        array = cls(Spec(values.shape, as_dtype(values.dtype)))
        np.copyto(array._numpy(writable=True), values)
        return array

    @classmethod
    def _of_entries(cls, entries: Entries) -> Self:
        """A sparse array with a copy of entries that have been checked."""
        array = cls(Spec(entries.shape, as_dtype(entries.dtype)).stored_as(entries.stype))
        entries.write(_native.sparse_of(array), array._spec)
        return array

    def _entries(self) -> Entries:
        """Those of a sparse array, read-only."""
        _native.check_read(self)
        return Entries.read(_native.sparse_of(self), self._spec)

    def _placed(self, ctx: Any) -> Self:
        """This new array, from now on on that context."""
        _native.set_context(self, check_context(ctx)._number)
        return self

    @classmethod
    def _sharing(cls, values: Array) -> Self:
        """An array in the memory of `values`, which is row-major or channels-last."""
        spec = Spec(values.shape, as_dtype(values.dtype))
        if not values.flags.writeable:
            raise BadValue("read-only memory cannot be shared; mx.nd.array makes a copy")
        if not values.flags.aligned:
            raise BadValue("unaligned memory cannot be shared; mx.nd.array makes a copy")
        if values.flags.c_contiguous:
            return _native.borrow(cls, spec, values)
        tag = tags.channels_last(values.ndim)
        if tag != DEFAULT and (stored := np.moveaxis(values, 1, -1)).flags.c_contiguous:
            return _native.borrow(cls, spec.laid_out(tag), stored)
        raise BadValue(
            f"memory of shape {values.shape} with strides {values.strides} cannot be shared, "
            "only C-contiguous or channels-last memory; mx.nd.array makes a copy"
        )

    def _view(self, shape: Shape, start: int = 0) -> Self:
        """The elements from row-major position `start` on, in the same memory and off the tape."""
        spec, offset = self._spec.view(shape, start)
        view = _native.view(type(self), self, spec, offset)
        if self._view_writes is None:
            self._view_writes = ViewWrites()
        view._view_writes = self._view_writes
        if self._is_detached:
            view._is_detached = True
        return view

    def _seen_as(self, cls: Any) -> Any:
        """The same array in every respect but its class."""
        if self._spec.is_sparse:
            raise MXNetError("NumPy mode has no sparse arrays; call tostype('default') first")
        if self._view_writes is None:
            self._view_writes = ViewWrites()
        twin = _native.view(cls, self, self._spec, 0)
        vars(twin).update(vars(self))
        return twin

    def _elements(self) -> Array:
        """The elements, read-only: a view if the layout allows, else a copy."""
        return self._plain()._numpy(writable=False)

    def _to_numpy(self) -> Array:
        """The elements in new, row-major memory."""
        spec = self._spec
        if spec.is_sparse:
            return self._plain()._numpy(writable=True)
        if not is_worth_a_kernel(spec.size * spec.dtype.itemsize):
            return self._elements().copy()
        values = np.empty(spec.shape, spec.dtype)
        run(type(self), COPY, (self,), (self._sharing(values),))
        return values

    def _exported(self, writable: bool) -> Array:
        """The memory for others to hold. Its version is not trusted until they let go."""
        if self._has_strides():
            return self._with_strides(_native.lend(self))
        if writable:
            raise MXNetError(
                f"DLPack cannot describe this array's memory (layout {self.layout!r}); "
                "export to_layout('default') instead"
            )
        return self._plain()._numpy(writable=True)

    def _has_strides(self) -> bool:
        spec = self._spec
        return spec.is_plain or (spec.tag is not None and not tags.is_blocked(spec.shape, spec.tag))

    def _with_strides(self, memory: Array) -> Array:
        """The elements, given all the bytes."""
        spec = self._spec
        if spec.is_plain:
            return memory.view(spec.dtype).reshape(spec.shape)
        steps = [step * spec.dtype.itemsize for step in tags.strides(spec.shape, str(spec.tag))]
        return np.ndarray(spec.shape, spec.dtype, memory, strides=steps)

    def _stored(self) -> Array:
        """All the memory as a writable vector, padding included."""
        spec = self._spec
        return _native.as_numpy(self, spec.dtype, (spec.nbytes // spec.dtype.itemsize,), True)

    def _plain(self) -> Self:
        if self._spec.is_plain:
            return self
        if self._spec.is_sparse:
            check_dense_fit([self._spec.laid_out(DEFAULT)], "this makes a sparse array dense")
        plain = type(self)(self._spec.laid_out(DEFAULT))
        return run(type(self), COPY, (self,), (plain,))[0]

    def _numpy(self, writable: bool) -> Array:
        return _native.as_numpy(self, self._spec.dtype, self._spec.shape, writable)
