"""`NDArray`, the array that users hold."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from addback.core import _native
from addback.core.context import Context, check_context
from addback.core.errors import BadType, BadValue, MXNetError, out_of_memory
from addback.core.requests import as_request
from addback.core.spec import check_stype
from addback.core.types import Array, Shape, as_dtype
from addback.ndarray import views
from addback.ndarray.arithmetic import arithmetic_methods, binary_method, decline, matrix_product
from addback.ndarray.assignment import assign, assign_array
from addback.ndarray.autograd import backprop, tape
from addback.ndarray.conversion import DLPACK_CPU
from addback.ndarray.handle import COPY, Handle
from addback.ndarray.invoke import call, invoke
from addback.ops.python_operators import COMPARISONS, add_fluent_methods, split_attributes
from addback.ops.registry import find

_NEGATIVE, _ABS = find("negative")(), find("abs")()


class NDArray(Handle):
    """An array of fixed shape and dtype. Make one with `mx.nd.array`, `mx.nd.zeros` and so on.

    Many operators are methods too: `x.sum(axis=1)` means `mx.nd.sum(x, axis=1)`. The operands
    of Python's operators broadcast, and comparisons give 0 or 1 in their dtype.
    """

    writable = True

    @property
    def stype(self) -> str:
        """The storage type: "default", "row_sparse" or "csr"."""
        return self._spec.stype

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
        """The context that it was made on."""
        return Context._of_number(_native.context_of(self))

    ctx = context

    def __repr__(self) -> str:
        return f"\n{self._elements()}\n<NDArray {'x'.join(map(str, self.shape))} @{self.context}>"

    def wait_to_read(self) -> None:
        """Returns at once, because calls are synchronous."""

    # ---- Copies ----

    def copy(self) -> Self:
        """A copy in new memory."""
        return self._call("_copy")

    def copyto(self, other: NDArray | Context) -> NDArray:
        """Copy into an array of the same shape, in its dtype, or into a new one on a context."""
        if isinstance(other, Context):
            return self.copy()._placed(other)
        if not isinstance(other, NDArray):
            raise BadType(f"copyto takes an NDArray or a context, got a {type(other).__name__}")
        if other.shape != self.shape:
            raise BadValue(f"cannot copy an array of shape {self.shape} to one of {other.shape}")
        assign_array(other, self)
        return other

    def astype(self, dtype: Any, copy: bool = True) -> Self:
        """A copy in `dtype`. Without `copy`, an array that has that dtype is returned itself."""
        dtype = as_dtype(dtype)
        if dtype != self._spec.dtype:
            return self._call("Cast", dtype=dtype)
        return self.copy() if copy else self

    def as_in_context(self, context: Context) -> Self:
        """This array itself if it is on that context, and else a copy there."""
        context = check_context(context)
        is_there = context._number == _native.context_of(self)
        return self if is_there else self.copy()._placed(context)

    def as_nd_ndarray(self) -> Self:
        """This array itself."""
        return self

    def as_np_ndarray(self) -> Any:
        """An `mx.np.ndarray` with the same memory and the same place on the tape."""
        return self._seen_as(import_module("addback.numpy").ndarray)

    def tostype(self, stype: str) -> NDArray:
        """A copy in a storage type: "default", "row_sparse" or "csr"."""
        return self._call("cast_storage", stype=check_stype(stype))

    def to_layout(self, tag: str) -> Self:
        """A copy in another layout: "default", or a oneDNN tag such as "nhwc" or "nChw8c"."""
        if not isinstance(tag, str):
            raise MXNetError(f"a layout is a string such as 'nhwc', got {tag!r}")
        return invoke(type(self), COPY, (self,), (type(self)(self._spec.laid_out(tag)),))[0]

    # ---- To Python, NumPy, pickles and DLPack ----

    def asnumpy(self) -> Array:
        """A copy of the elements, as a C-contiguous NumPy array."""
        try:
            return self._to_numpy()
        except MemoryError as error:
            raise out_of_memory(error) from None

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise BadValue("an NDArray converts to NumPy by a copy; np.from_dlpack shares memory")
        try:
            return np.array(self._elements(), dtype=dtype, order="C")
        except MemoryError as error:
            raise out_of_memory(error) from None

    def asscalar(self) -> Any:
        """The only element, as a NumPy scalar."""
        if self._spec.size != 1:
            raise BadValue(f"an array of shape {self.shape} is not a scalar")
        return self._elements().flat[0]

    def item(self) -> Any:
        """The only element, as a Python number."""
        return self.asscalar().item()

    def __float__(self) -> float:
        return float(self.asscalar())

    def __int__(self) -> int:
        return int(self.asscalar())

    def __bool__(self) -> bool:
        if self._spec.size > 1:
            raise BadValue(f"the truth value of an array of shape {self.shape} is ambiguous")
        return self._spec.size == 1 and bool(self.asscalar())

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self)._copy_of, (self.asnumpy(),)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self._copy_of(self._elements())._placed(self.context)

    def __dlpack__(self, *, copy: bool | None = None, **options: Any) -> Any:
        memory = self.asnumpy() if copy else self._exported(copy is False)
        if not copy and not self._has_strides() and (options.get("max_version") or (0,))[0] >= 1:
            memory.flags.writeable = False  # a write would reach only this unrequested copy
        # NumPy 1.26 knows `stream` alone, so the defaults of newer consumers are not passed on.
        return memory.__dlpack__(**{k: v for k, v in options.items() if v is not None})

    def __dlpack_device__(self) -> tuple[int, int]:
        return DLPACK_CPU

    def to_dlpack_for_read(self) -> Any:
        """A DLPack capsule of this array's memory, or of a copy if its layout is blocked."""
        return self._exported(False).__dlpack__()

    def to_dlpack_for_write(self) -> Any:
        """A DLPack capsule through which this array can be changed."""
        return self._exported(True).__dlpack__()

    # ---- Autograd ----

    def attach_grad(self, grad_req: str = "write", stype: str | None = None) -> None:
        """Give this array a zeroed `grad`, which backward will write, add to or leave alone.

        It has the storage type `stype`, or else that of this array.
        """
        grad = self._zeros(self._spec.stored_as(stype or self.stype))._placed(self.context)
        self._origin = tape.Leaf(grad, as_request(grad_req))

    @property
    def grad(self) -> Any:
        """The gradient buffer from `attach_grad`, or None."""
        return self._origin.grad if isinstance(self._origin, tape.Leaf) else None

    @property
    def _fresh_grad(self) -> bool:
        """Whether backward has written `grad` since this was last set to False."""
        return isinstance(self._origin, tape.Leaf) and self._origin.is_fresh

    @_fresh_grad.setter
    def _fresh_grad(self, is_fresh: bool) -> None:
        if isinstance(self._origin, tape.Leaf):
            self._origin.is_fresh = bool(is_fresh)

    def detach(self) -> Self:
        """The same memory, unknown to autograd."""
        view = self._view(self.shape)
        view._is_detached = True
        return view

    def backward(
        self, out_grad: Handle | None = None, retain_graph: bool = False, train_mode: bool = True
    ) -> None:
        """Compute the gradients of the arrays that `attach_grad` marked and that this came from."""
        backprop.backward([self], [out_grad], retain_graph, train_mode)

    # ---- Indexing and shapes ----

    __getitem__ = views.item
    __setitem__ = assign

    def slice_assign(self, rhs: NDArray, begin: Any, end: Any, step: Any) -> Self:
        """Writes `rhs` where `slice` would take it from, and returns this array."""
        return self._call("_slice_assign", rhs=rhs, begin=begin, end=end, step=step, out=self)

    def slice_assign_scalar(self, value: float, begin: Any, end: Any, step: Any) -> Self:
        """Writes `value` into all that `slice` would take, and returns this array."""
        bounds = {"begin": begin, "end": end, "step": step}
        return self._call("_slice_assign_scalar", scalar=value, out=self, **bounds)

    def __len__(self) -> int:
        if not self.shape:
            raise BadType("an array of shape () has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Self]:
        return map(self.__getitem__, range(len(self)))

    def reshape(self, *sizes: Any, shape: Any = None, reverse: bool = False) -> Self:
        """A view with another shape, given as one tuple or as separate sizes.

        Sizes may be the codes 0, -1, -2, -3 and -4 of `mx.nd.reshape`, which copies.
        """
        if bool(sizes) == (shape is not None):
            raise BadValue("reshape takes one shape, by position or as shape=")
        if sizes:
            shape = sizes[0] if len(sizes) == 1 else sizes
        return views.reshaped_by_codes(self, shape, reverse)

    def flatten(self, inplace: bool = False) -> Self:
        """All axes but the first merged into one: a copy, or a view if `inplace`."""
        return self._shaped_by("Flatten", inplace)

    def expand_dims(self, axis: int, inplace: bool = False) -> Self:
        """With a new axis of size 1: a copy, or a view if `inplace`."""
        return self._shaped_by("expand_dims", inplace, axis=axis)

    def squeeze(self, axis: Any = None, inplace: bool = False) -> Self:
        """Without these axes of size 1, or without all such: a copy, or a view if `inplace`."""
        return self._shaped_by("squeeze", inplace, axis=axis)

    @property
    def T(self) -> Self:
        """A copy with the axes reversed, or this array itself if it has fewer than two."""
        return self if len(self.shape) < 2 else self._call("transpose")

    def broadcast_to(self, shape: Shape, **kwargs: Any) -> Self:
        """A copy broadcast to `shape`, which may have more axes than this array."""
        missing = len(shape) - len(self.shape)
        padded = views.reshaped(self, (1,) * missing + self.shape) if missing > 0 else self
        return padded._call("broadcast_to", shape=shape, **kwargs)

    def broadcast_like(self, other: Handle, **kwargs: Any) -> Self:
        """A copy broadcast to the shape of `other`."""
        return self.broadcast_to(other.shape, **kwargs)

    def _shaped_by(self, operator: str, inplace: bool, /, **attributes: Any) -> Self:
        if inplace:
            return views.viewed_as(self, operator, **attributes)
        return self._call(operator, **attributes)

    def _call(self, operator: str, /, **kwargs: Any) -> Self:
        result: Self = call(type(self), operator, self, **kwargs)
        return result

    # ---- Operators ----

    __array_priority__ = 1000.0  # makes `np.float32(2) * x` call `__rmul__`

    __add__, __radd__, __iadd__ = arithmetic_methods("add")
    __sub__, __rsub__, __isub__ = arithmetic_methods("sub")
    __mul__, __rmul__, __imul__ = arithmetic_methods("mul")
    __truediv__, __rtruediv__, __itruediv__ = arithmetic_methods("truediv")
    __mod__, __rmod__, __imod__ = arithmetic_methods("mod")
    # `x **= 2` rebinds x, as in MXNet: it leaves views alone and is legal while recording.
    __pow__, __rpow__ = arithmetic_methods("pow")[:2]

    __eq__ = binary_method(COMPARISONS["eq"])
    __ne__ = binary_method(COMPARISONS["ne"])
    __gt__ = binary_method(COMPARISONS["gt"])
    __ge__ = binary_method(COMPARISONS["ge"])
    __lt__ = binary_method(COMPARISONS["lt"])
    __le__ = binary_method(COMPARISONS["le"])
    __hash__ = object.__hash__

    def __neg__(self) -> Self:
        return invoke(type(self), _NEGATIVE, (self,))[0]

    def __pos__(self) -> Self:
        return self

    def __abs__(self) -> Self:
        return invoke(type(self), _ABS, (self,))[0]

    def __matmul__(self, other: Any) -> Any:
        return matrix_product(self, other)

    def __rmatmul__(self, other: Any) -> Any:
        return decline(other)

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


NDArray._family = NDArray
add_fluent_methods(
    NDArray, partial(call, NDArray), "`mx.nd.{}` with this array as its first input."
)
