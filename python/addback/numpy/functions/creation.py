"""Functions that make arrays."""

from __future__ import annotations

from typing import Any

from addback.core.context import Context
from addback.core.errors import BadValue
from addback.numpy.applying import Operand, creates

__all__ = ["ones", "zeros"]


def check_order(order: str) -> None:
    if order != "C":
        raise BadValue(f"order is {order!r}; only 'C' is supported")


@creates
def zeros(
    kind: Any, shape: Any, dtype: Any = None, order: str = "C", ctx: Context | None = None
) -> Operand:
    """Zeros, of float32 by default."""
    check_order(order)
    return kind._create("_full", ctx, shape=shape, dtype=dtype, value=0)


@creates
def ones(
    kind: Any, shape: Any, dtype: Any = None, order: str = "C", ctx: Context | None = None
) -> Operand:
    """Ones, of float32 by default."""
    check_order(order)
    return kind._create("_full", ctx, shape=shape, dtype=dtype, value=1)
