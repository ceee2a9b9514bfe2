"""`HookHandle`, by which a hook is taken off a block again."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Self

from addback.core.errors import BadAssumption


class HookHandle:
    """As a context manager, it detaches its hook at the end."""

    def __init__(self) -> None:
        self._hooks: dict[int, Any] | None = None
        self._id = 0

    def attach(self, hooks_dict: dict[int, Any], hook: Callable[..., Any]) -> Self:
        if self._hooks is not None:
            raise BadAssumption("this handle is already attached")
        self._hooks, self._id = hooks_dict, id(hook)
        hooks_dict[self._id] = hook
        return self

    def detach(self) -> None:
        if self._hooks is not None:
            self._hooks.pop(self._id, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.detach()
