"""Imperative calls: from users' arguments to a run, which is recorded if autograd asks."""

from __future__ import annotations

from collections.abc import Sequence
from types import NoneType
from typing import Any, TypeVar

import numpy as np

from addback.core.errors import MXNetError, blame
from addback.core.memo import Memo
from addback.core.requests import OpReq, as_request
from addback.ndarray.autograd.recording import run_recorded
from addback.ndarray.autograd.tape import state
from addback.ndarray.handle import Handle
from addback.ops.calling import split_arguments
from addback.ops.lowering.cache import run, run_on_packed
from addback.ops.operator import Op
from addback.ops.registry import find

A = TypeVar("A", bound=Handle)

_SIMPLE = frozenset({bool, int, float, str, NoneType})
_PARSED: Memo[tuple[Op, Sequence[int]]] = Memo()  # with the places of the inputs
# A scalar such as a learning rate may differ in every call, and would crowd out the others.
_PARSED_WITH_SCALARS: Memo[tuple[Op, Sequence[int]]] = Memo(512)


def invoke(
    cls: type[A],
    op: Op,
    inputs: tuple[A, ...],
    out: tuple[A, ...] | None = None,
    req: Any = None,
    scalars: tuple[float, ...] | None = None,
) -> list[A]:
    """Run `op` in this thread's modes, and return its outputs: `out`, or new arrays of `cls`."""
    if cls._is_numpy:
        op = op.literal
    if op.uses_mode:
        op = op.in_mode(state.training)
    if op.sized_by_values:
        with blame(op.name):
            op.result_shapes([x.shape for x in inputs])
        op = op.sized(*inputs)
    reqs = None if req is None else _requests(op, req, out)
    if op.has_weight and (packings := inputs[1]._packings) is not None:
        if not (state.recording or out):
            return run_on_packed(cls, op, inputs, packings)
        packings.drop_stale(0)
    return (run_recorded if state.recording else run)(cls, op, inputs, out or (), reqs, scalars)


def call(
    cls: type[A],
    operator: str,
    /,
    *args: Any,
    out: A | Sequence[A] | None = None,
    req: Any = None,
    name: str | None = None,  # only symbols have names
    **kwargs: Any,
) -> Any:
    """Call an operator as MXNet's users do. Returns an array, or a list if there are several."""
    cls = cls._family
    op, inputs = parsed_call(cls, find(operator), args, kwargs)
    outs: Any = out if out is None else tuple(out) if isinstance(out, list | tuple) else (out,)
    if outs is not None and not (outs and all(isinstance(y, cls) for y in outs)):
        raise MXNetError(f"{op.name}: out must be an NDArray or a list of them")
    # Gluon's layers call `mx.nd` in NumPy mode too, so a result is of its first input's kind.
    results = invoke(inputs[0]._family if inputs else cls, op, inputs, outs, req)
    return results[0] if len(results) == 1 else results


def parsed_call(
    cls: type[A], kind: type[Op], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[Op, tuple[A, ...]]:
    """The operator and its inputs. Parsing takes longer than a small call, so it is kept."""
    given = [*args, *kwargs.values()]
    spelling = _spelling(cls, given)
    key: Any = kind, spelling, *kwargs
    parsed = _PARSED_WITH_SCALARS if kind.scalars else _PARSED
    if known := parsed.get(key):
        return known[0], tuple([given[place] for place in known[1]])
    op, found, _ = split_arguments(kind, cls, args, kwargs)
    inputs = tuple(x for x in found if x is not None)
    if len(inputs) < len(found):
        missing = [name for name, x in zip(op.input_names(), found) if x is None]
        raise MXNetError(f"{op.name}: input {missing[0]!r} is missing")
    # Where each input came from is plain unless an array is given twice, and also by name.
    places = {id(x): place for place, x in enumerate(given) if isinstance(x, cls)}
    is_in_order = not any(isinstance(x, cls) for x in kwargs.values())
    if spelling is not None and not kind.is_open and (is_in_order or len(places) == len(inputs)):
        in_order = [place for place, x in enumerate(given) if isinstance(x, cls)]
        parsed.keep(key, (op, in_order if is_in_order else [places[id(x)] for x in inputs]))
    return op, inputs


def _spelling(cls: type[A], given: Sequence[Any]) -> str | None:
    """The arguments but for the arrays, if they are simple. Unlike ==, text tells 0.0 from -0.0."""
    values = []
    for x in given:
        kind = type(x)
        if isinstance(x, cls):
            values.append(...)
        elif (
            kind in _SIMPLE
            or (kind in (tuple, list) and _SIMPLE.issuperset(map(type, x)))
            or isinstance(x, np.dtype)
            or (kind is type and issubclass(x, np.generic))
        ):
            values.append(x)
        else:
            return None
    return repr(values)


def _requests(op: Op, req: Any, out: Sequence[Handle] | None) -> tuple[OpReq, ...] | None:
    with blame(op.name):
        is_list = isinstance(req, list | tuple)
        reqs = tuple(map(as_request, req if is_list else [req] * len(out or [None])))
        if not out:
            if any(r is not OpReq.kWriteTo for r in reqs):
                raise MXNetError(f"req={req!r} needs a destination; pass out=")
            return None
        if len(reqs) != len(out):
            raise MXNetError(f"req has {len(reqs)} entries, but out has {len(out)}")
    return reqs
