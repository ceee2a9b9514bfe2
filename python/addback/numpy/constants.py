"""The dtypes and numbers that `mx.np` has under NumPy's names."""

from math import e, inf, nan, pi

from numpy import bool_, float16, float32, float64, int8, int32, int64, uint8

bool = bool_
newaxis = None
NAN = NaN = nan
PINF, NINF, PZERO, NZERO = inf, -inf, 0.0, -0.0

__all__ = [
    "NAN", "NINF", "NZERO", "PINF", "PZERO", "NaN", "bool", "bool_", "e", "float16", "float32",
    "float64", "inf", "int8", "int32", "int64", "nan", "newaxis", "pi", "uint8",
]  # fmt: skip
