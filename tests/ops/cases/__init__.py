"""Sample calls of every operator. Each module here lists its own in `CASES`."""

import importlib
import pkgutil
from dataclasses import dataclass, field

import numpy as np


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


@dataclass
class Case:
    op: str  # the operator's registered name
    inputs: list  # shapes or Inputs, auxiliary states included
    attrs: dict = field(default_factory=dict)
    training: bool = False
    fast: bool = False  # in float32 no step may fall back to NumPy, forward or backward
    smooth: bool = True  # False: by design, the gradient is not the derivative (losses, BlockGrad)
    dtypes: tuple = ("float32", "float64", "float16")
    expected: object = None  # the known value of output 0, for inputs given by `values`

    def draw(self, rng, dtype="float32"):
        return [(x if isinstance(x, Input) else Input(x)).draw(rng, dtype) for x in self.inputs]

    def __str__(self):
        shapes = [getattr(x, "shape", x) for x in self.inputs]
        return f"{self.op}{shapes}{self.attrs or ''}{' training' * self.training}"


def all_cases():
    found = pkgutil.walk_packages(__path__, f"{__name__}.")
    modules = [module.name for module in found if not module.ispkg]
    return [case for name in modules for case in importlib.import_module(name).CASES]
