"""`mx.np.ndarray`: NumPy's rules, on the memory and the tape of an `NDArray`."""

from __future__ import annotations

from operator import index
from typing import Any, Self

import numpy as np

from addback.core.context import Context
from addback.core.errors import BadType
from addback.core.requests import OpReq
from addback.core.spec import Spec
from addback.core.types import DTYPES, as_dtype
from addback.ndarray import views
from addback.ndarray.array import NDArray
from addback.ndarray.assignment import assign_values
from addback.ndarray.autograd.tape import Leaf
from addback.ndarray.conversion import as_shape, host_array
from addback.ndarray.invoke import call
from addback.numpy import dispatch, indexing
from addback.numpy.applying import quick_method
from addback.numpy.functions.creation import check_order
from addback.numpy.functions.elementwise import BINARY
from addback.numpy.methods import COMPARISONS, OPERATORS, Methods
from addback.ops.definitions.numpy.reshaping import resolved_shape


class ndarray(Methods, NDArray):  # type: ignore[misc]
    """An array with NumPy's indexing, broadcasting and scalars. Make one with `mx.np.array`.

    Comparisons give booleans, and the default dtype is float32.
    """

    _is_ndarray = True

    def __new__(cls, shape: Any, dtype: Any = None) -> Self:
        """As `np.empty`. Within addback it is given a `Spec`, and by MXNet's pickles None."""
        if type(shape) is not Spec and shape is not None:
            shape = Spec(as_shape(shape), as_dtype(dtype))
        return NDArray.__new__(cls, shape)

    __array_function__ = dispatch.array_function
    __array_ufunc__ = dispatch.array_ufunc
    __getitem__ = indexing.item
    __setitem__ = indexing.set_item

    @classmethod
    def _apply(cls, operator: str, /, *inputs: Any, **options: Any) -> Any:
        return call(cls, operator, *inputs, **options)

    @classmethod
    def _create(cls, operator: str, ctx: Any, /, *inputs: Any, **options: Any) -> Any:
        made = call(cls, operator, *inputs, **options)
        return made if options.get("out") is not None else made._placed(ctx)

    @classmethod
    def _operand(cls, value: Any) -> Self:
        """Beside an array, lists and NumPy's arrays are converted."""
        if isinstance(value, NDArray):
            converted: Self = value.as_np_ndarray()
            return converted
        if not isinstance(value, np.ndarray | list | tuple):
            raise BadType(f"an operand is a {type(value).__name__}, expected an array or a number")
        values = np.asarray(value)
        is_kept = values.dtype in DTYPES and (values.dtype.kind != "f" or value is values)
        return cls._of(values, values.dtype if is_kept else None, None)

    @classmethod
    def _of(cls, source: Any, dtype: Any, ctx: Context | None) -> Self:
        values = host_array(source, as_dtype(dtype))
        result = cls(Spec(values.shape, as_dtype(dtype)))._placed(ctx)
        assign_values(result, (...,), values)
        return result

    @property
    def dtype(self) -> Any:
        """The `numpy.dtype` of the elements."""
        return self._spec.dtype

    @property
    def grad(self) -> Any:
        """The gradient buffer from `attach_grad`, or None, as for `grad_req="null"`."""
        origin = self._origin
        is_wanted = isinstance(origin, Leaf) and origin.req is not OpReq.kNullOp
        return super().grad.as_np_ndarray() if is_wanted else None

    def as_np_ndarray(self) -> Self:
        """This array itself."""
        return self

    def as_nd_ndarray(self) -> Any:
        """An `NDArray` with the same memory and the same place on the tape."""
        return self._seen_as(NDArray)

    def as_in_ctx(self, ctx: Context) -> Self:
        """This array itself if it is on that context, and else a copy there."""
        return self.as_in_context(ctx)

    def astype(  # type: ignore[override]
        self,
        dtype: Any,
        order: str = "K",
        casting: Any = "unsafe",
        subok: bool = True,
        copy: bool = True,
    ) -> Self:
        """A copy in `dtype`. Without `copy`, an array that has that dtype is returned itself."""
        check_order("C" if order in (None, "K", "A") else order)
        if not np.can_cast(self.dtype, as_dtype(dtype), casting):
            raise BadType(f"casting={casting!r} forbids a cast from {self.dtype} to {dtype}")
        return super().astype(dtype, copy)

    def copy(self, order: str = "C") -> Self:
        """A copy in new memory."""
        check_order(order)
        return super().copy()

    def reshape(self, *shape: Any, order: str = "C") -> Self:  # type: ignore[override]
        """A view with another shape, given as one tuple or as separate sizes. One may be -1."""
        check_order(order)
        if not shape:
            raise BadType("reshape takes a shape")
        sizes = shape[0] if len(shape) == 1 and isinstance(shape[0], tuple | list) else shape
        return views.reshaped(self, resolved_shape(self.shape, tuple(map(index, sizes))))

    reshape_view = reshape

    def item(self, *args: Any) -> Any:
        """The only element, or the one at this position, as a Python number."""
        return self._elements().item(*args)

    def tolist(self) -> Any:
        return self._elements().tolist()

    def __index__(self) -> int:
        if self.shape or self.dtype.kind not in "iu":
            raise BadType(f"only an integer without axes is an index, not {self._spec}")
        return int(self)

    def __contains__(self, value: Any) -> bool:
        return value in self._elements()

    def __repr__(self) -> str:
        values, start = self._elements(), "array("
        text = np.array2string(values, separator=", ", prefix=start)
        notes = [f"shape={self.shape}"] if not self.size and self.ndim > 1 else []
        notes += [] if self.dtype in (np.float32, np.bool_) else [f"dtype={self.dtype}"]
        notes += [f"ctx={self.context}"] if self.context.device_type != "cpu" else []
        return f"{start}{', '.join([text, *notes])})"

    def __str__(self) -> str:
        place = "" if self.context.device_type == "cpu" or not self.ndim else f" @{self.context}"
        return f"{self._elements()}{place}"

    def __format__(self, spec: str) -> str:
        if spec and self.ndim:
            raise BadType(f"an array of shape {self.shape} takes no format")
        return format(self.item(), spec) if spec else str(self)

    __hash__ = object.__hash__


ndarray._family = ndarray
for _python, _name in OPERATORS.items():
    setattr(ndarray, f"__{_python}__", quick_method(f"_npi_{_name}"))
    setattr(ndarray, f"__r{_python}__", quick_method(f"_npi_{_name}", f"_npi_{BINARY[_name]}"))
    if _python != "pow":  # as for an NDArray, `x **= 2` rebinds x
        setattr(ndarray, f"__i{_python}__", quick_method(f"_npi_{_name}", in_place=True))
for _python, _name in COMPARISONS.items():
    setattr(ndarray, f"__{_python}__", quick_method(f"_npi_{_name}"))


def array(object: Any, dtype: Any = None, ctx: Context | None = None) -> ndarray:
    """A copy of anything array-like. The default dtype is that of an array, and else float32."""
    if isinstance(object, NDArray):
        source: ndarray = object.as_np_ndarray()
        return source.astype(source.dtype if dtype is None else dtype)._placed(ctx)
    own = getattr(object, "dtype", None)
    is_kept = dtype is None and isinstance(own, np.dtype) and own in DTYPES
    return ndarray._of(object, own if is_kept else dtype, ctx)
