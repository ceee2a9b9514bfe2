"""From the arguments of `bind` and `simple_bind` to an Executor."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from addback.core.context import check_context
from addback.core.errors import MXNetError, blame
from addback.core.requests import OpReq, as_request
from addback.core.types import DType, Shape
from addback.executor.blueprint import Blueprint
from addback.executor.executor import Executor
from addback.executor.nodes.inference import given_shapes, infer_dtypes, infer_shapes
from addback.executor.nodes.node import Entry
from addback.executor.nodes.propagation import check_names, listing
from addback.ndarray.array import NDArray, check_dense
from addback.ndarray.creation import zeros

Arrays: TypeAlias = Mapping[str, NDArray | None] | Sequence[NDArray | None]


def check_placement(ctx: Any, group2ctx: Mapping[str, Any] | None, shared_exec: Any) -> None:
    check_context(ctx)
    for group, place in (group2ctx or {}).items():
        with blame(f"group2ctx[{group!r}]"):
            check_context(place)
    if shared_exec is not None and not isinstance(shared_exec, Executor):
        raise MXNetError(f"shared_exec is a {type(shared_exec).__name__}, expected an Executor")


def bind(
    heads: Sequence[Entry],
    args: Arrays,
    args_grad: Arrays | None,
    grad_req: Any,
    aux_states: Arrays | None,
) -> Executor:
    blueprint = Blueprint(heads)
    arguments, states = blueprint.arguments, blueprint.states
    with blame("args"):
        values = _arrays(args, arguments, "argument", required=True)
    with blame("args_grad"):
        grads = _arrays(args_grad, arguments, "argument", required=False)
    with blame("aux_states"):
        aux = _arrays(aux_states, states, "auxiliary state", required=True)
    asked = requests_by_name(grad_req, arguments)
    requests = {name: asked[name] if name in grads else OpReq.kNullOp for name in arguments}
    return Executor(blueprint, values, grads, requests, aux)


def simple_bind(
    heads: Sequence[Entry],
    shapes: Mapping[str, Any],
    dtypes: Mapping[str, Any],
    stypes: Mapping[str, str],
    grad_req: Any,
    source: ArraySource,
) -> Executor:
    blueprint = Blueprint(heads)
    nodes, arguments, states = blueprint.nodes, blueprint.arguments, blueprint.states
    requests = requests_by_name(grad_req, arguments)
    check_names(stypes, arguments + states, "input")
    for name, stype in stypes.items():
        with blame(f"stype_dict[{name!r}]"):
            check_dense(stype)
    known = {*arguments, *states}
    found_shapes = infer_shapes(nodes, given_shapes({n: shapes[n] for n in shapes if n in known}))
    found_dtypes = infer_dtypes(nodes, dtypes)
    variables = (Entry(node) for node in nodes if node.op is None)
    forms = {entry.node.name: (found_shapes[entry], found_dtypes[entry]) for entry in variables}
    args = {name: source.argument(name, *forms[name]) for name in arguments}
    wanted = (name for name in arguments if requests[name] is not OpReq.kNullOp)
    grads = {name: source.gradient(name, *forms[name]) for name in wanted}
    aux = {name: source.state(name, *forms[name]) for name in states}
    return Executor(blueprint, args, grads, requests, aux)


class ArraySource:
    """Where `simple_bind` gets each array: from another executor, from a buffer, or new."""

    def __init__(
        self,
        executor: Executor | None,
        shared_names: Sequence[str] | None,
        buffer: dict[str, NDArray] | None,
    ) -> None:
        if buffer is not None and not isinstance(buffer, dict):
            raise MXNetError(f"shared_buffer is a {type(buffer).__name__}, expected a dict")
        self._buffer, self._shared_names = buffer, set(shared_names or ())
        self._args: Mapping[str, NDArray | None] = {}
        self._grads: Mapping[str, NDArray | None] = {}
        self._aux: Mapping[str, NDArray | None] = {}
        if executor is not None and (shared_names is not None or buffer is not None):
            self._args, self._grads = executor.arg_dict, executor.grad_dict
            self._aux = executor.aux_dict
            with blame("shared_arg_names"):
                check_names(self._shared_names, self._args, "argument of shared_exec")

    def argument(self, name: str, shape: Shape, dtype: DType) -> NDArray:
        if name in self._shared_names:
            return _shared(self._args.get(name), name, shape, dtype)
        return self._buffered(name, shape, dtype)

    def gradient(self, name: str, shape: Shape, dtype: DType) -> NDArray:
        if name in self._shared_names:
            return _shared(self._grads.get(name), f"grad of {name}", shape, dtype)
        return self._buffered(f"grad of {name}", shape, dtype)

    def state(self, name: str, shape: Shape, dtype: DType) -> NDArray:
        return _shared(self._aux.get(name), name, shape, dtype)

    def _buffered(self, key: str, shape: Shape, dtype: DType) -> NDArray:
        if self._buffer is None:
            return zeros(shape, dtype=dtype)
        held, size = self._buffer.get(key), math.prod(shape)
        if held is not None and held.dtype != dtype:
            raise MXNetError(f"shared_buffer[{key!r}] is not of dtype {dtype}")
        if held is None or held.size < size:
            held = self._buffer[key] = zeros(shape, dtype=dtype)
        return held if held.shape == shape else held.reshape((-1,))[:size].reshape(shape)


def _shared(array: NDArray | None, name: str, shape: Shape, dtype: DType) -> NDArray:
    if array is None:
        return zeros(shape, dtype=dtype)
    if array.shape != shape or array.dtype != dtype:
        raise MXNetError(
            f"{name!r} is {array.shape} {array.dtype.__name__} in shared_exec, "
            f"expected {shape} {dtype}"
        )
    return array


def _by_name(values: Any, names: Sequence[str], what: str) -> dict[str, Any]:
    """A dict, or a list in the order of `names`, as a dict in that order without its Nones."""
    if isinstance(values, Mapping):
        check_names(values, names, what)
    elif isinstance(values, list | tuple):
        if len(values) != len(names):
            raise MXNetError(f"has {len(values)} items, expected {len(names)}: {listing(names)}")
        values = dict(zip(names, values))
    else:
        raise MXNetError(f"expected a list or a dict, got a {type(values).__name__}")
    return {name: values[name] for name in names if values.get(name) is not None}


def _arrays(values: Any, names: Sequence[str], what: str, required: bool) -> dict[str, NDArray]:
    # A part of a network is often bound to the parameters of the whole.
    if required and isinstance(values, Mapping):
        values = {name: values[name] for name in names if name in values}
    arrays = _by_name({} if values is None else values, names, what)
    if required and (missing := [name for name in names if name not in arrays]):
        raise MXNetError(f"no array is given for {listing(missing)}")
    for name, array in arrays.items():
        if not isinstance(array, NDArray):
            raise MXNetError(f"{name!r} is a {type(array).__name__}, expected an NDArray")
    return arrays


def requests_by_name(grad_req: Any, names: Sequence[str]) -> dict[str, OpReq]:
    with blame("grad_req"):
        if isinstance(grad_req, Mapping | list | tuple):
            given = _by_name(grad_req, names, "argument")
            return {name: as_request(given.get(name, "null")) for name in names}
        return dict.fromkeys(names, as_request(grad_req))
