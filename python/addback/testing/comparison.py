"""How close a result must be to its reference."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from addback.core.types import Array, DType

TOLERANCES = {"float16": 2e-3, "float32": 1e-5, "float64": 1e-12}
# Long sums, and chains of operators, round more than one small call does.
GRAPH_TOLERANCES = {"float16": 1e-2, "float32": 1e-4, "float64": 1e-10}


class OfLargest(NamedTuple):
    """A tolerance relative to the largest element, or to `floor` if that is more.

    It is for sums, whose error follows the size of their terms and not that of each result.
    """

    share: float
    floor: float = 1


Tolerance = float | OfLargest


def tolerance_of(dtypes: Iterable[DType], table: dict[str, float] = TOLERANCES) -> float:
    """That of the narrowest float among these."""
    return max((table.get(dtype.name, 0) for dtype in dtypes), default=0)


def largest(values: Array) -> float:
    """The largest finite magnitude."""
    return float(np.max(abs(values), where=np.isfinite(values), initial=0))


def has_no_finite_value(values: Array) -> bool:
    """Whether a comparison with these values would say nothing."""
    return bool(values.size) and not np.isfinite(values).any()


def mismatch(found: Array, wanted: Array, tolerance: Tolerance) -> str | None:
    """How `found` differs from `wanted`, or None. Integers must be equal.

    A plain tolerance is relative to each element, and absolute for elements below 1.
    """
    if found.shape != wanted.shape:
        return f"has shape {found.shape}, expected {wanted.shape}"
    agrees = found == wanted
    if agrees.all():
        return None
    if found.dtype.kind == "f":
        floor = 1.0
        if isinstance(tolerance, OfLargest):
            floor, tolerance = max(tolerance.floor, largest(wanted)), tolerance.share
        with np.errstate(all="ignore"):
            error = abs(found.astype(np.float64) - wanted) / np.maximum(abs(wanted), floor)
        agrees = agrees | (error <= tolerance) | (np.isnan(found) & np.isnan(wanted))
    if agrees.all():
        return None
    wrong = np.flatnonzero(~agrees)
    first = wrong[0]
    return (
        f"{wrong.size} of {found.size} elements differ; "
        f"element {first} is {found.flat[first]!s}, expected {wanted.flat[first]!s}"
    )
