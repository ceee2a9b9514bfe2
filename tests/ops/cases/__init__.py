"""Sample calls of every operator. Each module here lists its own in `CASES`.

Known values never come from addback. They follow from the formula unless a comment names a source.
"""

import importlib
import math
import pkgutil
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

FLOATS = ("float32", "float64", "float16")
ALL = (*FLOATS, "uint8", "int8", "int32", "int64")
SINGLE = ("float32",)  # for known values that have only its digits


@dataclass
class Input:
    """How to draw one input: uniform in [low, high), or `values` as they are."""

    shape: tuple = ()
    low: float = -2.0
    high: float = 2.0
    whole: bool = False  # whole numbers, such as indices
    dtype: str | None = None  # None: the dtype under test
    values: object = None

    def draw(self, rng, dtype):
        dtype = self.dtype or dtype
        if self.values is not None:
            return np.array(self.values, dtype)
        drawn = rng.uniform(self.low, self.high, self.shape)
        return np.array(np.floor(drawn) if self.whole else drawn, dtype)


def given(*arrays):
    return [Input(values=values) for values in arrays]


def indices(values):
    return Input(values=values, dtype="int32")


def scrambled(*shape, step=1):
    """Distinct multiples of `step` around 0, in an order that no flip or transposition keeps.

    NumPy never changes the stream of RandomState, so known values can rest on it.
    """
    size = math.prod(shape)
    order = np.random.RandomState(size).permutation(size).reshape(shape)
    return Input(shape, values=(order - size // 2) * step)


@dataclass
class Case:
    op: str  # the operator's registered name
    inputs: list  # shapes or Inputs, auxiliary states included
    attrs: dict = field(default_factory=dict)
    training: bool = False
    fast: bool = False  # in float32 no step may fall back to NumPy, forward or backward
    dtypes: tuple = FLOATS
    expected: object = None  # the known value of output 0, for inputs given by `values`
    others: Sequence = ()  # those of all further outputs, and then of the new states

    # Exceptions to the generic checks. One that the case does not need fails the suite.
    no_derivative: str = ""  # why finite differences do not give the gradient
    drops_nan: str = ""  # why a NaN need not reach the results that read it
    refuses_non_finite: dict = field(default_factory=dict)  # the error's pattern, by input name
    refuses_empty: str = ""  # the error's pattern, when inputs have no rows

    def draw(self, rng, dtype="float32"):
        return [(x if isinstance(x, Input) else Input(x)).draw(rng, dtype) for x in self.inputs]

    def __str__(self):
        shapes = [getattr(x, "shape", x) for x in self.inputs]
        return f"{self.op}{shapes}{self.attrs or ''}{' training' * self.training}"


def all_cases():
    found = pkgutil.walk_packages(__path__, f"{__name__}.")
    modules = [module.name for module in found if not module.ispkg]
    return [case for name in modules for case in importlib.import_module(name).CASES]
