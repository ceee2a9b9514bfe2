"""Binding a symbol to copies of the values that a check was given."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from addback.core.errors import MXNetError
from addback.executor.executor import Executor
from addback.executor.symbol.symbol import Symbol
from addback.ndarray.array import NDArray
from addback.ndarray.creation import array


def by_name(values: Any, names: Sequence[str]) -> dict[str, Any]:
    """A dict, a list in the order of `names`, one string for all or None, as a dict."""
    if isinstance(values, str):
        return dict.fromkeys(names, values)
    if isinstance(values, Mapping):
        if unknown := [name for name in values if name not in names]:
            raise MXNetError(f"{unknown[0]!r} is none of {', '.join(names)}")
        return dict(values)
    if values is not None and len(values) > len(names):
        raise MXNetError(f"got {len(values)} values for {', '.join(names)}")
    return {} if values is None else dict(zip(names, values))


def bind_copies(
    sym: Symbol,
    ctx: Any,
    location: Any,
    aux_states: Any,
    dtype: Any,
    grad_req: Any = None,
    grad_stypes: Any = None,
) -> Executor:
    """NDArrays, and all values for the dtype "asnumpy", keep their dtypes.

    With `grad_req`, gradients start as random numbers, so that a missing write shows.
    """
    keeps_all = isinstance(dtype, str) and dtype == "asnumpy"

    def copies(values: Any, names: Sequence[str]) -> dict[str, NDArray]:
        return {
            name: x.copy()
            if isinstance(x, NDArray)
            else array(x, ctx, x.dtype if keeps_all else dtype)
            for name, x in by_name(values, names).items()
        }

    names = sym.list_arguments()
    if isinstance(location, list | tuple):  # MXNet allows more, such as a bias for `no_bias`
        location = location[: len(names)]
    args, states = copies(location, names), copies(aux_states, sym.list_auxiliary_states())
    if grad_req is None:
        return sym.bind(ctx, args, None, "null", states)
    stypes = by_name(grad_stypes, names)
    grads = {
        name: array(np.random.random(x.shape), ctx, x.dtype).tostype(stypes.get(name) or "default")
        for name, x in args.items()
    }
    return sym.bind(ctx, args, grads, grad_req, states)
