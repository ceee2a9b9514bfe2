"""The prefixes of blocks and of their parameters. Saved files depend on every character."""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Mapping

from addback.core.errors import BadType
from addback.executor.symbol.scopes import Prefix, scoped_name
from addback.gluon.parameter import Parameter, ParameterDict


class NameScope:
    """Inside it, new blocks and symbols have its prefix, and blocks share what it shares.

    Blocks are counted over its whole life, and symbols anew in each `with`.
    """

    def __init__(self, prefix: str, params: ParameterDict, is_empty: bool) -> None:
        self.prefix, self.params, self._is_empty = prefix, params, is_empty
        self.counts: Counter[str] = Counter()

    def __enter__(self) -> NameScope:
        if not self._is_empty:
            _open.scopes.append((self, Prefix(self.prefix).__enter__()))
        return self

    def __exit__(self, *exception: object) -> None:
        if not self._is_empty:
            _open.scopes.pop()[1].__exit__()


class _Open(threading.local):
    def __init__(self) -> None:
        self.scopes: list[tuple[NameScope, Prefix]] = []


_open = _Open()


def new_scope(
    prefix: str | None, shared: ParameterDict | Mapping[str, Parameter] | None, hint: str
) -> NameScope:
    """That of a new block. Without a prefix, it is named by `hint` and a number."""
    if not isinstance(prefix, str | None):
        raise BadType(f"prefix is {prefix!r}, expected a string")
    outer = _open.scopes[-1][0] if _open.scopes else None
    own = prefix
    if own is None and outer:
        own = f"{hint}{outer.counts[hint]}_"
        outer.counts[hint] += 1
    elif own is None:
        own = scoped_name(None, hint) + "_"
    if shared is not None:
        params = _sharing(shared)
    elif outer:
        params = ParameterDict(outer.params.prefix + own, outer.params._shared)
    else:
        params = ParameterDict(own)
    return NameScope(outer.prefix + own if outer else own, params, is_empty=prefix == "")


def _sharing(shared: ParameterDict | Mapping[str, Parameter]) -> ParameterDict:
    if isinstance(shared, ParameterDict):
        return ParameterDict(shared.prefix, shared)
    if not (isinstance(shared, Mapping) and all(isinstance(x, Parameter) for x in shared.values())):
        raise BadType("params must be the params or collect_params() of another block")
    collected = ParameterDict()
    collected.update(shared)
    return ParameterDict("", collected)
