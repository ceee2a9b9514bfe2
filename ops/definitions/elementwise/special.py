"""Special functions that NumPy lacks, on whole arrays."""

from __future__ import annotations

import math
from functools import cache
from typing import Any

import numpy as np
from numpy import pi

from addback.core.types import FLOAT32, FLOAT64, Array, DType

ERF_SLOPE = 2 / math.sqrt(pi)  # at 0
_ERF_LIMIT = 6  # beyond it erf rounds to 1 in float64
_NODES_PER_UNIT = 1024

_SHIFT = 10  # from here on, the asymptotic series below reach float64 accuracy
_BERNOULLI = (1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6)  # B2, B4, ...


@cache
def _taylor_table(dtype: DType, complement: bool) -> list[Array]:
    """The Taylor coefficients of erf or erfc at evenly spaced nodes, highest order first."""
    nodes = np.arange(_ERF_LIMIT * _NODES_PER_UNIT + 1) / _NODES_PER_UNIT
    values = np.array(list(map(math.erfc if complement else math.erf, nodes)))
    rows = [values, (-ERF_SLOPE if complement else ERF_SLOPE) * np.exp(-nodes * nodes)]
    for n in range(2, 3 if dtype == FLOAT32 else 6):  # from y'' = -2 x y'
        rows.append(-2 * (nodes * (n - 1) * rows[-1] + (n - 2) * rows[-2]) / (n * (n - 1)))
    return [row.astype(dtype) for row in reversed(rows)]


def _from_table(size: Array, complement: bool = False) -> Any:
    size = np.minimum(size, size.dtype.type(_ERF_LIMIT))
    node = np.rint(size * _NODES_PER_UNIT)
    offset = size - node / _NODES_PER_UNIT
    with np.errstate(invalid="ignore"):  # NaN picks any node, and comes back through `offset`
        index = node.astype(np.intp)
    first, *rest = _taylor_table(size.dtype, complement)
    total = first.take(index, mode="clip")
    for row in rest:
        total *= offset
        total += row.take(index, mode="clip")
    return total


def erf(x: Array) -> Array:
    """The error function: in float32 for float32, and otherwise in float64."""
    flat = x.astype(FLOAT32 if x.dtype == FLOAT32 else FLOAT64, copy=False).reshape(-1)
    result: Array = np.copysign(_from_table(np.abs(flat)), flat)
    return result.reshape(x.shape)


def erfinv(y: Array) -> Any:
    """The inverse of erf, in float64."""
    size = np.abs(y.astype(np.float64))
    logarithm = np.log1p(-size * size)
    middle = 2 / (pi * 0.147) + logarithm / 2
    x = np.sqrt(np.sqrt(middle * middle - logarithm / 0.147) - middle)  # Winitzki's estimate
    for _ in range(3):  # Halley's method. Near 1 only erfc has digits left.
        error = np.where(size < 0.5, _from_table(x) - size, 1 - size - _from_table(x, True))
        step = error * np.exp(x * x) / ERF_SLOPE
        x = x - step / (1 + x * step)
    return np.copysign(np.where(size == 1, np.inf, x), y)


def _shifted(x: Array) -> tuple[Any, Any]:
    """z = |x| + n >= _SHIFT for the least whole n, and gamma(z) / gamma(|x|)."""
    z, ratio = np.abs(x), np.ones_like(x)
    for _ in range(_SHIFT):
        small = z < _SHIFT
        ratio, z = np.where(small, ratio * z, ratio), z + small
    return z, ratio


def _stirling_remainder(z: Array) -> Any:
    """log(gamma(z)) - (z - 1/2) log(z) + z."""
    terms = [b / (2 * n * (2 * n - 1)) for n, b in enumerate(_BERNOULLI, 1)]
    return math.log(2 * pi) / 2 + np.polyval(terms[::-1], 1 / (z * z)) / z


def _sin_pi(x: Array) -> Any:
    """sin(pi * x), exactly 0 at whole numbers."""
    whole = np.rint(x)
    return np.sin(pi * (x - whole)) * (1 - 2 * (whole % 2))


def gamma(x: Array) -> Any:
    """The gamma function, in float64. It is NaN at negative whole numbers."""
    x = x.astype(np.float64)
    z, ratio = _shifted(np.clip(x, -200, 200))  # where the result has overflowed already
    root = z ** (z / 2 - 0.25)  # its square overflows before the result does
    y = root * np.exp(-z) * np.exp(_stirling_remainder(z)) * root / ratio
    whole = x == np.rint(x)
    reflected = np.where(whole, np.nan, pi / (-x * y * _sin_pi(x)))
    return np.where(x < 0, reflected, np.copysign(np.where(whole, np.rint(y), y), x))


def gammaln(x: Array) -> Any:
    """log(|gamma(x)|), in float64."""
    x = x.astype(np.float64)
    z, ratio = _shifted(x)
    y = (z - 0.5) * np.log(z) - z + _stirling_remainder(z) - np.log(ratio)
    y = np.where(x < 0, np.log(pi / np.abs(_sin_pi(x))) - np.log(np.abs(x)) - y, y)
    return np.select([np.isinf(x), (x == 1) | (x == 2)], [np.inf, 0], y)


def digamma(x: Array) -> Any:
    """The derivative of gammaln, in float64. It is infinite at 0 and negative whole numbers."""
    x = x.astype(np.float64)
    start = np.where(x <= 0, 1 - x, x)
    z = start + _SHIFT
    terms = [b / (2 * n) for n, b in enumerate(_BERNOULLI, 1)]
    y = np.log(z) - 0.5 / z - np.polyval(terms[::-1], 1 / (z * z)) / (z * z)
    y = y - sum(1 / (start + n) for n in range(_SHIFT))
    fraction = x - np.rint(x)
    return np.where(x <= 0, np.where(fraction == 0, np.inf, y - pi / np.tan(pi * fraction)), y)


def trigamma(x: Array) -> Any:
    """The derivative of digamma, in float64. It is infinite at 0 and negative whole numbers."""
    x = x.astype(np.float64)
    start = np.where(x <= 0, 1 - x, x)
    z = start + _SHIFT
    y = (1 + 0.5 / z + np.polyval(_BERNOULLI[::-1], 1 / (z * z)) / (z * z)) / z
    y = y + sum((start + n) ** -2 for n in range(_SHIFT))
    return np.where(x <= 0, (pi / _sin_pi(x)) ** 2 - y, y)
