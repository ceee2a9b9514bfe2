"""What decides an optimizer's step, as text that the ranks can compare."""

from __future__ import annotations

import inspect
from functools import cache
from numbers import Real
from typing import Any


def describe_updater(updater: Any) -> list[str]:
    """Each rank updates its own copy, so ranks that differ in any of this would drift apart."""
    if (optimizer := getattr(updater, "optimizer", None)) is None:
        return ["no optimizer" if updater is None else "an updater function"]
    items = _settings(optimizer, "lr", "num_update")
    for table in ("lr_mult", "wd_mult"):
        factors = getattr(optimizer, table, {})
        items += sorted(f"{table}[{key!r}]={float(value)}" for key, value in factors.items())
    if (scheduler := getattr(optimizer, "lr_scheduler", None)) is not None:
        items += _settings(scheduler)
    return items


def _settings(owner: Any, *others: str) -> list[str]:
    kind: type = type(owner)
    items = [kind.__name__]
    for name in (*others, *_parameters(kind)):
        value = getattr(owner, "__dict__", {}).get(name)
        numbers: Any = value if isinstance(value, list | tuple) else [value]
        if all(isinstance(number, Real) for number in numbers):
            items.append(f"{name}={', '.join(str(float(number)) for number in numbers)}")
    return items


@cache
def _parameters(kind: type) -> list[str]:
    """Only what a constructor takes is a setting: a subclass may also keep a timer or its rank."""
    makers = (vars(base).get("__init__") for base in kind.__mro__)
    return sorted(
        {name for f in makers if inspect.isfunction(f) for name in inspect.signature(f).parameters}
    )
