"""The sizes and layouts of the windows that convolutions and pools slide."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Number
from typing import Any

from addback.core.errors import BadAssumption

Sizes = int | Sequence[int]


def per_axis(sizes: Any, rank: int) -> tuple[int, ...]:
    """One number stands for the same on each axis."""
    return (sizes,) * rank if isinstance(sizes, Number) else tuple(sizes)  # type: ignore[return-value]


def window(name: str, sizes: Sizes, rank: int) -> tuple[int, ...]:
    """As `per_axis`, and of that rank."""
    found = per_axis(sizes, rank)
    if len(found) != rank:
        raise BadAssumption(f"{name} is {sizes}, expected one size or a tuple of {rank}")
    return found


def check_layout(layout: str, rank: int) -> None:
    axes = "DHW"[-rank:]
    if layout not in (f"NC{axes}", f"N{axes}C"):
        raise BadAssumption(f"layout is {layout!r}, expected 'NC{axes}' or 'N{axes}C'")
