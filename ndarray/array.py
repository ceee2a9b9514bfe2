"""`NDArray`, the array that users hold."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self

from addback.core.context import Context, check_context, cpu
from addback.core.errors import BadType, BadValue, MXNetError
from addback.core.types import as_dtype
from addback.ndarray.arithmetic import Arithmetic
from addback.ndarray.autograd.backprop import Differentiable
from addback.ndarray.conversion import Conversion
from addback.ndarray.indexing import Indexing
from addback.ndarray.invoke import call
from addback.ops.python_operators import FLUENT_METHODS, split_attributes


def check_dense(stype: str | None) -> None:
    if stype not in (None, "default"):
        raise MXNetError(f"stype {stype!r} is not supported: there are no sparse arrays")


class NDArray(Arithmetic, Conversion, Indexing, Differentiable):
    """An array of fixed shape and dtype. Make one with `mx.nd.array`, `mx.nd.zeros` and so on.

    Many operators are methods too: `x.sum(axis=1)` means `mx.nd.sum(x, axis=1)`.
    """

    stype = "default"
    writable = True

    @property
    def size(self) -> int:
        """The number of elements."""
        return self._spec.size

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self.shape)

    @property
    def context(self) -> Context:
        """Always `cpu(0)`."""
        return cpu()

    ctx = context

    def __repr__(self) -> str:
        return f"\n{self._elements()}\n<NDArray {'x'.join(map(str, self.shape))} @{self.context}>"

    def wait_to_read(self) -> None:
        """Returns at once, because calls are synchronous."""

    def copy(self) -> Self:
        """A copy in new memory."""
        return self._call("_copy")

    def copyto(self, other: NDArray | Context) -> NDArray:
        """Copy into an array of the same shape, in its dtype, or into a new one on a context."""
        if isinstance(other, Context):
            return self.copy()
        if not isinstance(other, NDArray):
            raise BadType(f"copyto takes an NDArray or a context, got a {type(other).__name__}")
        if other.shape != self.shape:
            raise BadValue(f"cannot copy an array of shape {self.shape} to one of {other.shape}")
        other._assign_array(self)
        return other

    def astype(self, dtype: Any, copy: bool = True) -> Self:
        """A copy in `dtype`. Without `copy`, an array that has that dtype is returned itself."""
        dtype = as_dtype(dtype)
        if dtype != self._spec.dtype:
            return self._call("Cast", dtype=dtype)
        return self.copy() if copy else self

    def as_in_context(self, context: Context) -> Self:
        """This array itself, because all contexts share their memory."""
        check_context(context)
        return self

    def as_nd_ndarray(self) -> Self:
        """This array itself."""
        return self

    def tostype(self, stype: str) -> Self:
        """A copy, if `stype` is "default". Sparse storage types are refused."""
        check_dense(stype)
        return self.copy()

    if TYPE_CHECKING:  # stands for the methods added below

        def __getattr__(self, name: str) -> Callable[..., Any]: ...

    def split_v2(
        ary,
        indices_or_sections: Any,
        axis: int = 0,
        squeeze_axis: bool = False,  # MXNet's names
    ) -> Any:
        """Cuts `axis` into a number of equal parts, or before each of the given indices."""
        attributes = split_attributes(indices_or_sections)
        parts = call(NDArray, "_split_v2", ary, axis=axis, squeeze_axis=squeeze_axis, **attributes)
        if attributes.get("sections") and ary.shape[axis] % int(indices_or_sections):
            raise BadValue(
                f"split_v2: axis {axis} of {ary.shape} has no {indices_or_sections} equal parts"
            )
        return parts


def _fluent(name: str) -> Callable[..., Any]:
    def method(self: NDArray, *args: Any, **kwargs: Any) -> Any:
        return call(NDArray, name, self, *args, **kwargs)

    method.__name__, method.__qualname__ = name, f"NDArray.{name}"
    method.__doc__ = f"`mx.nd.{name}` with this array as its first input."
    return method


for _name in FLUENT_METHODS:
    if not hasattr(NDArray, _name):
        setattr(NDArray, _name, _fluent(_name))
