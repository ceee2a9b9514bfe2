"""An optimizer's settings as plain values, which unlike its pickle cannot run code."""

from __future__ import annotations

from numbers import Real
from typing import Any

from addback import lr_scheduler
from addback.core.errors import BadValue
from addback.optimizer.base import Optimizer

_SAVED_APART = {"_index_update_count", "_all_index_update_counts", "_restored_counts", "param_dict"}
_SAVED_APART |= {"_device", "_schedules"}


def describe(optimizer: Optimizer) -> list[Any]:
    owners = optimizer, optimizer.lr_scheduler
    return [None if x is None else [type(x).__name__, _plain_attributes(x)] for x in owners]


def restore(optimizer: Optimizer, described: Any) -> None:
    """A refusal changes nothing."""
    match described:
        case [[str(kind), dict(settings)], None]:
            scheduler = None
        case [[str(kind), dict(settings)], [str(name), dict(schedule)]]:
            scheduler = _scheduler(name, optimizer.lr_scheduler)
        case _:
            raise BadValue("the optimizer states are damaged: the settings have no known form")
    if kind != type(optimizer).__name__:
        raise BadValue(f"these are the states of {kind}, not of {type(optimizer).__name__}")
    vars(optimizer).update(settings, lr_scheduler=scheduler)
    if scheduler is not None:
        vars(scheduler).update(schedule)


def _scheduler(name: str, present: Any) -> Any:
    if type(present).__name__ == name:
        return present
    kind: Any = vars(lr_scheduler).get(name)
    if not (isinstance(kind, type) and issubclass(kind, lr_scheduler.LRScheduler)):
        raise BadValue(f"these states were saved with the scheduler {name}; give the optimizer one")
    return object.__new__(kind)


def _plain_attributes(owner: Any) -> dict[str, Any]:
    attributes = getattr(owner, "__dict__", {})
    return {k: v for k, v in attributes.items() if k not in _SAVED_APART and _is_plain(v)}


def _is_plain(value: Any) -> bool:
    if isinstance(value, dict | list | tuple):
        return all(map(_is_plain, value.items() if isinstance(value, dict) else value))
    return isinstance(value, Real | str | None)
