"""Float attributes that meet integer data, and which a double must not round."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np

from addback.core.errors import MXNetError
from addback.core.forking import cached_property
from addback.core.types import DTYPES, Array, DType
from addback.ops.operator import Op

_RANGES = {d: (np.iinfo(d).min, np.iinfo(d).max) for d in DTYPES if d.kind in "iu"}


class KeepsIntegers(Op):
    """Remembers the integers that its float attributes were given and a double would round."""

    wide: ClassVar[Mapping[str, int]] = {}  # set on the instance by `parse`

    @classmethod
    def parse(cls, attributes: Mapping[str, Any]) -> Self:
        op = super().parse(attributes)
        wide = {
            name: int(value)
            for name, value in attributes.items()
            if isinstance(parsed := vars(op).get(name), float)
            and 2**53 <= abs(parsed) <= 2**64
            and re.fullmatch(r"\s*[+-]?\d+\s*", str(value))
            and int(value) != parsed
        }
        return op.replace(wide=wide) if wide else op

    @cached_property
    def key(self) -> str:
        # What is passed at run time is a double, so these cannot be.
        return super().key + (repr(self.wide) if self.wide else "")

    def exact(self, name: str) -> float:
        """The attribute as it was given."""
        number: float = self.wide.get(name, getattr(self, name))
        return number

    def element(self, name: str, dtype: DType) -> Array:
        """The attribute as an element of `dtype`. An integer dtype drops its fraction."""
        if dtype.kind not in "iu":
            return np.array(getattr(self, name)).astype(dtype)
        check_range(name, self.exact(name), dtype)
        return np.array(int(self.exact(name)), dtype)


def fits(number: float, dtype: DType) -> bool:
    """Whether a Python number, without its fraction, is within the range of an integer dtype."""
    least, most = _RANGES[dtype]
    return least - 1 < number < most + 1


def check_range(name: str, number: float, dtype: DType) -> None:
    if not fits(number, dtype):
        raise MXNetError(f"{name} is {number}, which {dtype} cannot hold")


def progression(start: float, step: float, count: int, dtype: DType) -> Array:
    """`count` values from `start` on, exact if `dtype` holds integers."""
    if dtype.kind == "f" or not count:
        return float(start) + float(step) * np.arange(count)
    first, stride = int(start), int(step)
    if dtype.kind != "b":
        check_range("start", first, dtype)
        check_range("the last value", first + stride * (count - 1), dtype)
    # Both ends fit, so whatever wraps on the way comes out right.
    values = np.uint64(first % 2**64) + np.uint64(stride % 2**64) * np.arange(count, dtype="uint64")
    return values.astype(np.int64)
