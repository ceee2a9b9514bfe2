"""`Handle`: an array's memory, layout and gradient buffer, below NDArray's many methods."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np

from addback.core import _native, tags
from addback.core.errors import MXNetError
from addback.core.requests import as_request
from addback.core.spec import Excerpt, Spec
from addback.core.tags import DEFAULT
from addback.core.types import Array, Shape, as_dtype
from addback.ndarray.autograd import tape
from addback.ndarray.invoke import invoke
from addback.ops.definitions.shape.views import Copy

_COPY = Copy()


class Handle(tape.Taped):
    """An array keeps the layout that it was made with, so no reader is ever disturbed."""

    _spec: Spec

    @property
    def shape(self) -> Shape:
        return self._spec.shape

    @property
    def dtype(self) -> Any:
        """The NumPy scalar type of the elements."""
        return self._spec.dtype.type

    @property
    def layout(self) -> str:
        """How the memory is arranged: "default", or a oneDNN tag such as "nhwc"."""
        layout = self._spec.layout
        return str(layout.base.layout if isinstance(layout, Excerpt) else layout)

    def to_layout(self, tag: str) -> Self:
        """A copy in another layout: "default", or a oneDNN tag such as "nhwc" or "nChw8c"."""
        if not isinstance(tag, str):
            raise MXNetError(f"a layout is a string such as 'nhwc', got {tag!r}")
        return invoke(type(self), _COPY, (self,), (type(self)(self._spec.laid_out(tag)),))[0]

    def attach_grad(self, grad_req: str = "write", stype: str | None = None) -> None:
        """Give this array a zeroed `grad`, which backward will write, add to or leave alone."""
        if stype not in (None, "default"):
            raise MXNetError(f"stype {stype!r} is not supported: addback's arrays are dense")
        req, grad = as_request(grad_req), type(self)(self._spec.laid_out(DEFAULT))
        grad._numpy(writable=True).fill(0)
        self._origin = tape.Leaf(grad, req)

    @property
    def grad(self) -> Any:
        """The gradient buffer from `attach_grad`, or None."""
        return self._origin.grad if isinstance(self._origin, tape.Leaf) else None

    def detach(self) -> Self:
        """The same memory, unknown to autograd."""
        view: Self = tape.alias(self)
        view._is_detached = True
        return view

    @classmethod
    def _copy_of(cls, values: Array) -> Self:
        array = cls(Spec(values.shape, as_dtype(values.dtype)))
        np.copyto(array._numpy(writable=True), values)
        return array

    @classmethod
    def _sharing(cls, values: Array) -> Self:
        return _native.borrow(cls, Spec(values.shape, as_dtype(values.dtype)), values)

    def _view(self, shape: Shape, start: int = 0) -> Self:
        """The elements from row-major position `start` on, in the same memory and off the tape."""
        spec, offset = self._spec.view(shape, start)
        view = _native.view(type(self), self, spec, offset)
        if self._is_detached or (self._origin is not None and not tape.state.recording):
            view._is_detached = True
        return view

    def _elements(self) -> Array:
        """The elements, read-only: a view if the layout allows, else a copy."""
        return self._plain()._numpy(writable=False)

    @contextmanager
    def _editing(self) -> Iterator[Array]:
        """The elements, to be changed in place."""
        tape.check_writable(self)
        plain = self._plain()
        try:
            yield plain._numpy(writable=True)
        finally:
            _native.mark_written(plain)
        if plain is not self:
            invoke(type(self), _COPY, (plain,), (self,), keeps_hidden=True)

    def _exported(self, writable: bool) -> Array:
        """The memory for others to hold. Its version is not trusted until they let go."""
        spec = self._spec
        if spec.is_plain:
            return _native.lend(self).view(spec.dtype).reshape(spec.shape)
        if spec.tag is not None and not tags.is_blocked(spec.shape, spec.tag):
            strides = [step * spec.dtype.itemsize for step in tags.strides(spec.shape, spec.tag)]
            return np.ndarray(spec.shape, spec.dtype, _native.lend(self), strides=strides)
        if writable:
            raise MXNetError(
                f"DLPack cannot describe this array's memory (layout {self.layout!r}); "
                "export to_layout('default') instead"
            )
        return self._plain()._numpy(writable=True)

    def _plain(self) -> Self:
        if self._spec.is_plain:
            return self
        plain = type(self)(self._spec.laid_out(DEFAULT))
        return invoke(type(self), _COPY, (self,), (plain,), keeps_hidden=True)[0]

    def _numpy(self, writable: bool) -> Array:
        return _native.as_numpy(self, self._spec.dtype, self._spec.shape, writable)
