"""From the arguments of `bind` and `simple_bind` to an Executor."""

from __future__ import annotations

import difflib
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from addback.core.context import check_context
from addback.core.errors import MXNetError, blame
from addback.core.requests import OpReq, as_request
from addback.core.spec import Spec
from addback.executor.blueprint import Blueprint
from addback.executor.executor import Executor
from addback.executor.nodes.inference import given_shapes, variable_specs
from addback.executor.nodes.node import Entry
from addback.executor.nodes.propagation import check_names, listing
from addback.executor.staged_executor import StagedExecutor
from addback.ndarray.array import NDArray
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
    args_grad, grad_req = (_without_spare(x, args, arguments) for x in (args_grad, grad_req))
    with blame("args_grad"):
        grads = _arrays(args_grad, arguments, "argument", required=False)
    with blame("aux_states"):
        aux = _arrays(aux_states, states, "auxiliary state", required=True)
    asked = requests_by_name(grad_req, arguments)
    requests = {name: asked[name] if name in grads else OpReq.kNullOp for name in arguments}
    return _executor_type(blueprint)(blueprint, values, grads, requests, aux)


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
    known = {*arguments, *states}
    specs = variable_specs(
        nodes, given_shapes({n: shapes[n] for n in shapes if n in known}), dtypes, stypes
    )
    args = {name: source.argument(name, specs[name]) for name in arguments}
    aux = {name: source.state(name, specs[name]) for name in states}
    wanted = {name: specs[name] for name in arguments if requests[name] is not OpReq.kNullOp}
    if not blueprint.is_sized_by_values:
        typed = blueprint.typed([x._spec for x in (*args.values(), *aux.values())])
        wanted = typed.gradient_specs(wanted.keys())
    grads = {name: source.gradient(name, wanted[name]) for name in arguments if name in wanted}
    return _executor_type(blueprint)(blueprint, args, grads, requests, aux)


def _executor_type(blueprint: Blueprint) -> type[Executor]:
    return StagedExecutor if blueprint.is_sized_by_values else Executor


class ArraySource:
    """Where `simple_bind` gets each array: from another executor, from a buffer, or new."""

    def __init__(
        self,
        ctx: Any,
        executor: Executor | None,
        shared_names: Sequence[str] | None,
        buffer: dict[str, NDArray] | None,
    ) -> None:
        if buffer is not None and not isinstance(buffer, dict):
            raise MXNetError(f"shared_buffer is a {type(buffer).__name__}, expected a dict")
        self._ctx = ctx
        self._buffer, self._shared_names = buffer, set(shared_names or ())
        self._args: Mapping[str, NDArray | None] = {}
        self._grads: Mapping[str, NDArray | None] = {}
        self._aux: Mapping[str, NDArray | None] = {}
        if executor is not None and (shared_names is not None or buffer is not None):
            self._args, self._grads = executor.arg_dict, executor.grad_dict
            self._aux = executor.aux_dict
            with blame("shared_arg_names"):
                check_names(self._shared_names, self._args, "argument of shared_exec")

    def argument(self, name: str, spec: Spec) -> NDArray:
        if name in self._shared_names:
            return self._shared(self._args.get(name), name, spec)
        return self._buffered(name, spec)

    def gradient(self, name: str, spec: Spec) -> NDArray:
        if name in self._shared_names:
            return self._shared(self._grads.get(name), f"grad of {name}", spec)
        return self._buffered(f"grad of {name}", spec)

    def state(self, name: str, spec: Spec) -> NDArray:
        return self._shared(self._aux.get(name), name, spec)

    def _buffered(self, key: str, spec: Spec) -> NDArray:
        if self._buffer is None or spec.is_sparse:
            return self._zeros(spec)
        held, (shape, size) = self._buffer.get(key), (spec.shape, spec.size)
        if held is not None and (held.dtype != spec.dtype or held._spec.is_sparse):
            raise MXNetError(f"shared_buffer[{key!r}] is not dense and of dtype {spec.dtype}")
        if held is None or held.size < size:
            held = self._buffer[key] = self._zeros(spec)
        return held if held.shape == shape else held.reshape((-1,))[:size].reshape(shape)

    def _shared(self, array: NDArray | None, name: str, spec: Spec) -> NDArray:
        if array is None:
            return self._zeros(spec)
        if array.shape != spec.shape or array.dtype != spec.dtype:
            raise MXNetError(
                f"{name!r} is {array.shape} {array.dtype.__name__} in shared_exec, "
                f"expected {spec.shape} {spec.dtype}"
            )
        return array

    def _zeros(self, spec: Spec) -> NDArray:
        return zeros(spec.shape, self._ctx, spec.dtype, spec.stype)


def _without_spare(values: Any, args: Arrays, arguments: Sequence[str]) -> Any:
    """Without the names of a larger network. One that may be a misspelt argument stays."""
    if not isinstance(values, Mapping):
        return values
    spare = args if isinstance(args, Mapping) else ()
    spare = values if all(name in values for name in arguments) else spare
    known = set(arguments)
    return {name: value for name, value in values.items() if name in known or name not in spare}


def _check_strays(given: Mapping[str, Any], names: Sequence[str], what: str) -> None:
    """Scripts share one dict among networks, so only what looks like a mistake is refused."""
    known = set(names)
    if not (strays := [name for name in given if name not in known]):
        return
    left_out = [name for name in names if name not in given]
    is_alike = any(difflib.get_close_matches(str(name), left_out, 1, 0.8) for name in strays)
    if is_alike or len(strays) == len(given):
        check_names(strays, names, what)
    warnings.warn(f"no {what} is named {listing(strays)}, which is left unused", stacklevel=6)


def _by_name(values: Any, names: Sequence[str], what: str) -> dict[str, Any]:
    """A dict, or a list in the order of `names`, as a dict in that order without its Nones."""
    if isinstance(values, Mapping):
        _check_strays(values, names, what)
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
