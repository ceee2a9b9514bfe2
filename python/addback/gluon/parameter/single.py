"""`Parameter`: a named array with its gradient, which may wait for its shape."""

from __future__ import annotations

import threading
import warnings
import weakref
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from addback import initializer
from addback.core import _native
from addback.core.context import Context, check_context, current_context
from addback.core.errors import BadAssumption, BadValue, MXNetError, blame
from addback.core.forking import fork_safe
from addback.core.requests import OpReq, as_request
from addback.core.spec import ROW_SPARSE, STYPES, Spec
from addback.core.types import Shape, as_dtype
from addback.executor.symbol.creation import var
from addback.executor.symbol.symbol import Symbol
from addback.gluon.parameter.shapes import as_shape, merged, shape_is_known, unknown_size
from addback.ndarray.array import NDArray
from addback.ndarray.autograd.tape import Leaf, modes
from addback.ndarray.creation import array, zeros
from addback.ndarray.invoke import call
from addback.ndarray.kinds import in_mode, of_kind
from addback.ops.lowering.packings import Packings
from addback.util import is_np_array

_INITIALIZING = fork_safe(threading.RLock())  # several threads may be in a first forward


class DeferredInitializationError(MXNetError):
    """A parameter has no value yet, because its shape comes from the first forward."""


class _Deferred(NamedTuple):
    init: Any
    contexts: list[Context]
    default_init: Any
    value: NDArray | None = None


class Parameter:
    """It has one array for each context that it is initialized on.

    A size of 0 in `shape` is unknown. With `allow_deferred_init`, `initialize` then waits for
    the first forward. `lr_mult` and `wd_mult` scale the optimizer's rate and decay.
    """

    _is_dtype_decided = True  # else the first value that is loaded or set decides it
    _serves_any_context = False  # its first array stands in on the contexts that it is not on

    def __init__(
        self,
        name: str,
        grad_req: str = "write",
        shape: Any = None,
        dtype: Any = np.float32,
        lr_mult: float = 1.0,
        wd_mult: float = 1.0,
        init: Any = None,
        allow_deferred_init: bool = False,
        differentiable: bool = True,
        stype: str = "default",
        grad_stype: str = "default",
    ) -> None:
        if strays := [kind for kind in (stype, grad_stype) if kind not in STYPES]:
            raise BadAssumption(f"parameter {name!r}: {strays[0]!r} is none of {STYPES}")
        self.name, self.lr_mult, self.wd_mult, self.init = name, lr_mult, wd_mult, init
        self._shape, self._dtype = as_shape(shape), dtype
        self._stype, self._grad_stype = stype, grad_stype
        self._allow_deferred_init, self._differentiable = allow_deferred_init, differentiable
        self._data: list[NDArray] | None = None
        self._ctx_list: list[Context] | None = None
        self._ctx_map: dict[int, NDArray] = {}
        self._deferred_init: _Deferred | tuple[()] = ()
        self._var: Symbol | None = None
        self._trainer_ref: weakref.ref[Any] | None = None
        self._grad_req = ""
        self.grad_req = grad_req

    def __repr__(self) -> str:
        kind = "Constant" if isinstance(self, Constant) else "Parameter"
        return f"{kind} {self.name} (shape={self.shape}, dtype={self.dtype})"

    def __copy__(self) -> Self:
        """It shares the arrays, where a deep copy or a pickle has its own."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_ctx_map": {}, "_var": None, "_trainer_ref": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self._data is not None:  # a copied array has lost its gradient and its context
            contexts = self.list_ctx()
            self._adopt([x.copyto(context) for x, context in zip(self._data, contexts)], contexts)

    # ---- What it is ----

    @property
    def shape(self) -> Any:
        """Setting it fills in unknown sizes, and changes no other."""
        if self._shape is None or self._data is not None or unknown_size() == 0:
            return self._shape
        return tuple(size or -1 for size in self._shape)

    @shape.setter
    def shape(self, shape: Any) -> None:
        if (given := as_shape(shape)) is not None:
            self._shape = self._shape_with(given)

    def _shape_with(self, shape: Shape) -> Shape:
        both = merged(self._shape, shape)
        if both is None:
            raise BadAssumption(f"parameter {self.name!r} has shape {self.shape}, got {shape}")
        return both

    @property
    def dtype(self) -> Any:
        """Setting it casts the parameter."""
        return self._dtype

    @dtype.setter
    def dtype(self, dtype: Any) -> None:
        self.cast(dtype)

    @property
    def grad_req(self) -> str:
        """Whether backward does "write" or "add" to the gradient, or there is none: "null"."""
        return self._grad_req

    @grad_req.setter
    def grad_req(self, req: str) -> None:
        if req not in ("write", "add", "null"):
            raise BadAssumption(f"grad_req is {req!r}, expected 'write', 'add' or 'null'")
        req = req if self._differentiable else "null"
        if req != self._grad_req:
            self._grad_req = req
            self._attach_gradients(self._data or [])

    def var(self) -> Symbol:
        """The variable that stands for it in a graph."""
        if self._var is None:
            is_described = isinstance(self.init, str) or hasattr(self.init, "dumps")
            init = self.init if is_described and not isinstance(self, Constant) else None
            rates = self.lr_mult, self.wd_mult
            self._var = var(self.name, None, self.shape, *rates, self.dtype, init, self._stype)
        if self._var._is_numpy != self._is_numpy():
            self._var = of_kind(self._var, self._is_numpy())
        return self._var

    def _is_numpy(self) -> bool:
        """Whether its arrays are of `mx.np`. The mode in which it gets the first ones decides."""
        if self._data is not None:
            return self._data[0]._is_numpy
        return is_np_array() and self._stype == self._grad_stype == "default"

    # ---- Getting a value ----

    def initialize(
        self,
        init: Any = None,
        ctx: Any = None,
        default_init: Any = None,
        force_reinit: bool = False,
    ) -> None:
        """Fill it by the first there is of `init`, its own, `default_init` and `Uniform()`."""
        if self._data is not None and not force_reinit:
            message = f"parameter {self.name!r} is already initialized; pass force_reinit=True"
            warnings.warn(message, stacklevel=2)
            return
        is_known = shape_is_known(self.shape)
        if not (is_known or self._allow_deferred_init):
            raise BadValue(
                f"parameter {self.name!r} has the incomplete shape {self.shape}; "
                "give all its sizes, or allow_deferred_init=True"
            )
        default = initializer.Uniform() if default_init is None else default_init
        self._deferred_init = _Deferred(
            self.init if init is None else init, _contexts(ctx), default
        )
        if is_known:
            self._finish_deferred_init()

    def _finish_deferred_init(self) -> None:
        with _INITIALIZING:
            if self._deferred_init:
                self._initialize_now(*self._deferred_init)

    def _initialize_now(
        self, init: Any, contexts: list[Context], default: Any, value: NDArray | None
    ) -> None:
        if not shape_is_known(self.shape):
            raise BadAssumption(
                f"the shape of parameter {self.name!r} is still {self.shape} after a forward; "
                "give its layer in_units, in_channels or the like"
            )
        if value is None:
            value = of_kind(zeros(self.shape, contexts[0], self.dtype), self._is_numpy())
            with modes(recording=False):
                _fill(value, self.name, init, default)
        self._init_impl(value, contexts)

    def set_data(self, data: Any) -> None:
        """Copy `data` into the array of every context. If there is none yet, it makes them."""
        with modes(recording=False):
            value = data if isinstance(data, NDArray) else array(data, dtype=self.dtype)
            self.shape = value.shape
            if self._data is not None:
                for target in self._data:
                    value.copyto(target)
                return
        if not self._is_dtype_decided:
            self._dtype = value.dtype
        self._init_impl(value, self._deferred_init[1] if self._deferred_init else _contexts(None))

    def _check_loadable(
        self, data: NDArray, ctx: Any, cast_dtype: bool = False, dtype_source: str = "current"
    ) -> None:
        if dtype_source not in ("current", "saved"):
            raise BadAssumption(f"dtype_source is {dtype_source!r}, expected 'current' or 'saved'")
        self._shape_with(data.shape)
        own, saved = as_dtype(self.dtype), data._spec.dtype
        if own != saved and not cast_dtype and self._is_dtype_decided and self.dtype is not None:
            raise BadAssumption(
                f"{self.name} is saved as {saved}, not {own}; cast_dtype=True accepts that"
            )
        wanted = _contexts(ctx)
        is_placed = self._data is not None or self._deferred_init
        is_bound = is_placed and not self._serves_any_context
        if ctx is not None and is_bound and set(wanted) != set(self.list_ctx()):
            raise BadAssumption(
                f"{self.name} is on {self.list_ctx()}, not on {wanted}; call reset_ctx first"
            )

    def _load_init(
        self, data: NDArray, ctx: Any, cast_dtype: bool = False, dtype_source: str = "current"
    ) -> None:
        """Take a saved value. With `cast_dtype`, `dtype_source` says which dtype it then has."""
        self._check_loadable(data, ctx, cast_dtype, dtype_source)
        self._shape = data.shape
        takes_saved = (cast_dtype and dtype_source == "saved") or self.dtype is None
        if (takes_saved or not self._is_dtype_decided) and as_dtype(self.dtype) != data._spec.dtype:
            self.cast(data.dtype)
        if self._data is None and not self._deferred_init:
            self._init_impl(data, _contexts(ctx))
        else:
            self.set_data(data)
        if self._trainer is not None:
            self._trainer._reset_kvstore()

    def _init_impl(self, data: NDArray, ctx_list: list[Context]) -> None:
        with modes(recording=False):
            value = data.astype(as_dtype(self.dtype), copy=False)
            if value.stype != self._stype:
                value = value.tostype(self._stype)
            if not value._spec.is_sparse:
                value = of_kind(value._plain(), self._is_numpy())
            self._adopt([value.copyto(context) for context in ctx_list], ctx_list)

    def _adopt(self, arrays: list[NDArray], contexts: list[Context]) -> None:
        for x in arrays:  # before another thread can find them
            x._packings = Packings()
        self._attach_gradients(arrays)
        self._ctx_list, self._data, self._deferred_init = list(contexts), arrays, ()
        self._shape, self._is_dtype_decided = arrays[0].shape, True
        self._ctx_map = {context._number: x for context, x in zip(contexts, arrays)}

    def _attach_gradients(self, arrays: list[NDArray]) -> None:
        req = as_request(self._grad_req)
        for x in arrays:
            make = partial(_gradient, x._family, x._spec, x.context, self._grad_stype)
            x._origin = None if req is OpReq.kNullOp else Leaf.on_demand(make, req)

    def reset_ctx(self, ctx: Any) -> None:
        """Move it to a context, or to each of a list."""
        if self._deferred_init:
            self._deferred_init = self._deferred_init._replace(contexts=_contexts(ctx))
        elif self._data is not None:
            self._init_impl(self._reduce(), _contexts(ctx))
        elif not self._serves_any_context:
            raise BadValue(f"parameter {self.name!r} is on no context yet; initialize it first")

    def cast(self, dtype: Any) -> None:
        """Give the values and the gradients another dtype."""
        as_dtype(dtype)
        self._dtype, self._is_dtype_decided, self._var = dtype, True, None
        if self._data is None or self._data[0]._spec.dtype == as_dtype(dtype):
            return
        with modes(recording=False):
            before = self._data
            self._adopt([x.astype(dtype) for x in before], self.list_ctx())
            for old, new in zip(before, self._data):
                if isinstance(old._origin, Leaf) and old._origin.has_grad:
                    old.grad.copyto(new.grad)

    # ---- Reading it ----

    def data(self, ctx: Context | None = None) -> NDArray:
        """The array on a context, and not a copy. By default the only one, or the current one's."""
        self._check_stype("default", "row_sparse_data")
        return self._on(ctx)

    def list_data(self) -> list[NDArray]:
        """The array of each context."""
        self._check_stype("default", "list_row_sparse_data")
        return list(self._arrays())

    def row_sparse_data(self, row_id: NDArray) -> NDArray:
        """These rows of a row-sparse parameter, on the context of `row_id`."""
        self._check_stype(ROW_SPARSE, "data")
        return _rows(self._on(_context_of_ids(row_id)), row_id)

    def list_row_sparse_data(self, row_id: NDArray) -> list[NDArray]:
        """These rows of a row-sparse parameter, on each context."""
        self._check_stype(ROW_SPARSE, "list_data")
        _context_of_ids(row_id)
        return [_rows(table, row_id) for table in self._arrays()]

    def grad(self, ctx: Context | None = None) -> NDArray:
        """The gradient on a context, which is chosen as in `data`."""
        return self._gradient_of(self._on(ctx))

    def list_grad(self) -> list[NDArray]:
        """The gradient of each context."""
        return list(map(self._gradient_of, self._arrays()))

    @property
    def _grad(self) -> list[NDArray] | None:
        return None if self._data is None or self._grad_req == "null" else self.list_grad()

    @_grad.setter
    def _grad(self, grads: list[NDArray] | None) -> None:
        """A subclass that takes over another's `_data` has its gradients already."""
        if list(map(id, grads or ())) != list(map(id, self._grad or ())):
            raise MXNetError(f"the gradients of {self.name!r} belong to its arrays; set grad_req")

    def zero_grad(self) -> None:
        """Set every gradient to 0. A sparse one then stores nothing."""
        with modes(recording=False):
            for grad in self._grad or ():
                if grad._spec.is_sparse:
                    NDArray._zeros(grad._spec).copyto(grad)
                else:
                    grad[...] = 0

    def list_ctx(self) -> list[Context]:
        """The contexts that it was initialized on."""
        if self._deferred_init:
            return self._deferred_init.contexts
        self._arrays()
        assert self._ctx_list is not None
        return self._ctx_list

    def _reduce(self) -> NDArray:
        """The mean over the contexts, to be read only. Their moving statistics differ."""
        first, *others = self._arrays()
        if not others or self._stype != "default" or first._spec.dtype.kind != "f":
            return first
        with modes(recording=False):
            first, *others = (x.as_nd_ndarray() for x in (first, *others))
            zero = first.zeros_like()
            # By differences, so that equal copies give exactly their value.
            shifts = [call(NDArray, "where", x == first, zero, x - first) for x in others]
            mean: NDArray = first + call(NDArray, "add_n", *shifts) / (1 + len(others))
        return mean

    def _set_trainer(self, trainer: Any) -> None:
        if self._stype != "default" and trainer and self._trainer not in (None, trainer):
            raise MXNetError(f"the sparse parameter {self.name!r} already has a Trainer")
        self._trainer = trainer

    @property
    def _trainer(self) -> Any:
        """Held weakly, so that a trainer's states and a network are freed when they are dropped."""
        return self._trainer_ref and self._trainer_ref()

    @_trainer.setter
    def _trainer(self, trainer: Any) -> None:
        self._trainer_ref = None if trainer is None else weakref.ref(trainer)

    def _beside(self, context: int) -> NDArray:
        """`data`, for a context's number: the quick way of blocks."""
        found = self._ctx_map.get(context)
        if found is None or self._computes_data():
            return self.data(Context._of_number(context))
        return found

    def _computes_data(self) -> bool:
        """Whether a subclass has its own `data`, as for dropping weights anew in each call."""
        return type(self).data is not Parameter.data

    def _check_and_get(self, arr_list: list[NDArray] | None, ctx: Any) -> Any:
        """For subclasses: a context's item of `_data` or `_grad`, or all if `ctx` is `list`."""
        arrays = self._arrays()
        if arr_list is None:
            arr_list = self.list_grad()
        if ctx is list:
            return arr_list
        wanted = self._on(ctx)
        return next(item for item, x in zip(arr_list, arrays) if x is wanted)

    def _on(self, ctx: Context | None) -> NDArray:
        arrays = self._arrays()
        if ctx is None and len(arrays) == 1:
            return arrays[0]
        context = current_context() if ctx is None else ctx
        if context not in self.list_ctx() and context.device_type in ("cpu_pinned", "cpu_shared"):
            context = Context("cpu", context.device_id)  # loaders put their batches on those
        if context not in self.list_ctx():
            if self._serves_any_context:
                check_context(context)
                return arrays[0]
            raise MXNetError(
                f"parameter {self.name!r} is on {self.list_ctx()}, not on {context}; "
                "move the data with as_in_context, or the parameter with reset_ctx"
            )
        return arrays[self.list_ctx().index(context)]

    def _arrays(self) -> list[NDArray]:
        if self._data is not None:
            return self._data
        if self._deferred_init:
            raise DeferredInitializationError(
                f"parameter {self.name!r} has no value before the first forward, which decides its "
                "shape; or give its layer in_units, in_channels or the like"
            )
        raise MXNetError(
            f"parameter {self.name!r} has no value; call initialize() or load_parameters() on "
            "the outermost block"
        )

    def _gradient_of(self, data: NDArray) -> NDArray:
        if data.grad is None:
            raise MXNetError(f"parameter {self.name!r} has no gradient, as its grad_req is 'null'")
        grad: NDArray = data.grad
        return grad

    def _check_stype(self, expected: str, instead: str) -> None:
        if self._stype != expected:
            raise MXNetError(f"parameter {self.name!r} is stored as {self._stype}; use {instead}()")


class Constant(Parameter):
    """A parameter that is initialized to `value`, and that no trainer changes."""

    def __init__(self, name: str, value: Any) -> None:
        self.value = value if isinstance(value, NDArray) else in_mode(array(value))
        form = self.value.shape, self.value.dtype
        super().__init__(name, "null", *form, init=_Copy(self.value), differentiable=False)


class _Copy(initializer.Initializer):
    def __init__(self, value: NDArray) -> None:
        self._value = value

    def _init_weight(self, name: str, arr: NDArray) -> None:
        self._value.copyto(arr)


def _gradient(kind: type[NDArray], like: Spec, context: Context, stype: str) -> NDArray:
    if stype != "default":
        return zeros(like.shape, context, like.dtype, stype)
    return kind._zeros(Spec(like.shape, like.dtype))._placed(context)


def _contexts(ctx: Any) -> list[Context]:
    given = ctx if isinstance(ctx, list | tuple) else [ctx]
    if not given:
        raise BadValue("ctx is an empty list, expected at least one context")
    return list(dict.fromkeys(map(check_context, given)))


def _fill(value: NDArray, name: str, own: Any, default: Any) -> None:
    """The name chooses no rule of an initializer: a bias says "zeros" itself."""
    with blame(f"parameter {name!r}"):
        own, default = (initializer.create(x) if isinstance(x, str) else x for x in (own, default))
    chosen = default if own is None else own
    if not isinstance(chosen, initializer.Initializer):  # Mixed and Load go by the name
        chosen(initializer.InitDesc(name), value)
    else:
        caller = default if isinstance(default, initializer.Initializer) else chosen
        rule: Any = {"__init__": chosen}
        caller(initializer.InitDesc(name, rule), value)


def _context_of_ids(row_id: Any) -> Context:
    if not isinstance(row_id, NDArray):
        raise BadValue(f"row_id is a {type(row_id).__name__}, expected an NDArray")
    return row_id.context


def _rows(table: NDArray, row_id: NDArray) -> NDArray:
    with modes(recording=False):
        ids = NDArray._copy_of(np.unique(row_id._elements()))
        rows: NDArray = call(NDArray, "_sparse_retain", table, ids)
    _native.set_context(rows, _native.context_of(table))
    rows._origin = table._origin  # their gradient is the table's
    return rows
