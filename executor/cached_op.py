"""`mx.nd.CachedOp`: a symbol that is called on arrays."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from addback.core.errors import BadType, BadValue
from addback.executor.blueprint import Blueprint
from addback.executor.stages import graph_call
from addback.executor.symbol.symbol import Symbol
from addback.ndarray.array import NDArray


class CachedOp:
    """Takes an array for each of `sym.list_inputs()`. `flags` are hints that change no result."""

    def __init__(self, sym: Symbol, flags: Sequence[tuple[str, Any]] = ()) -> None:
        self._names = sym.list_inputs()
        self._call = graph_call(Blueprint(sym._heads))

    def __call__(self, *args: NDArray, out: Any = None) -> Any:
        if len(args) != len(self._names) or not all(isinstance(x, NDArray) for x in args):
            raise BadType(f"CachedOp takes an NDArray for each of {self._names}")
        named = dict(zip(self._names, args))
        results = self._call([named[name] for name in self._call.blueprint.variables])
        if out is None:
            return results[0] if len(results) == 1 else results
        targets = [out] if isinstance(out, NDArray) else out
        if len(targets) != len(results):
            raise BadValue(f"out has {len(targets)} arrays, expected {len(results)}")
        for result, target in zip(results, targets):
            result.copyto(target)
        return out
