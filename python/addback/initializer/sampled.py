"""Initializers that draw from the stream that `mx.random.seed` sets."""

from __future__ import annotations

import math

import numpy as np

from addback.core.errors import BadValue
from addback.initializer.base import Initializer, register
from addback.ndarray import NDArray, random

_PART_SIZE = 1 << 18


@register
class Uniform(Initializer):
    """Weights drawn evenly from [-scale, scale]."""

    def __init__(self, scale: float = 0.07) -> None:
        super().__init__(scale=scale)
        self.scale = scale

    def _init_weight(self, name: str, arr: NDArray) -> None:
        _draw("uniform", self.scale, arr)


@register
class Normal(Initializer):
    """Weights drawn with mean 0 and standard deviation `sigma`."""

    def __init__(self, sigma: float = 0.01) -> None:
        super().__init__(sigma=sigma)
        self.sigma = sigma

    def _init_weight(self, name: str, arr: NDArray) -> None:
        _draw("normal", self.sigma, arr)


@register
class Orthogonal(Initializer):
    """`scale` times a random matrix with orthonormal rows, or columns if those are fewer."""

    def __init__(self, scale: float = 1.414, rand_type: str = "uniform") -> None:
        super().__init__(scale=scale, rand_type=rand_type)
        _check_choice("rand_type", rand_type, "uniform", "normal")
        self.scale, self.rand_type = scale, rand_type

    def _init_weight(self, name: str, arr: NDArray) -> None:
        _draw(self.rand_type, 1, arr)
        matrix = np.asarray(arr, float).reshape(len(arr), -1)
        left, _, right = np.linalg.svd(matrix, full_matrices=False)
        arr[:] = self.scale * (left @ right).reshape(arr.shape)


@register
class Xavier(Initializer):
    """Weights whose bound, or deviation if "gaussian", is sqrt(magnitude / fan).

    The fan counts a unit's connections: "in", "out", or the "avg" of both.
    """

    def __init__(
        self, rnd_type: str = "uniform", factor_type: str = "avg", magnitude: float = 3
    ) -> None:
        super().__init__(rnd_type=rnd_type, factor_type=factor_type, magnitude=magnitude)
        _check_choice("rnd_type", rnd_type, "uniform", "gaussian")
        _check_choice("factor_type", factor_type, "avg", "in", "out")
        if not float(magnitude) >= 0:
            raise BadValue(f"magnitude is {magnitude}, expected 0 or more")
        self.rnd_type, self.factor_type, self.magnitude = rnd_type, factor_type, float(magnitude)

    def _init_weight(self, name: str, arr: NDArray) -> None:
        if arr.ndim < 2:
            raise BadValue(
                f"{type(self).__name__} needs 2 or more axes, got shape {arr.shape}; give the "
                "variable its own init=, such as Uniform, or FusedRNN for an RNN's parameters"
            )
        fan_out, fan_in = (size * math.prod(arr.shape[2:]) for size in arr.shape[:2])
        fan = {"in": fan_in, "out": fan_out, "avg": (fan_in + fan_out) / 2}[self.factor_type]
        _draw(self.rnd_type, math.sqrt(self.magnitude / fan), arr)


@register
class MSRAPrelu(Xavier):
    """He initialization, for layers followed by a rectifier with this negative `slope`."""

    def __init__(self, factor_type: str = "avg", slope: float = 0.25) -> None:
        super().__init__("gaussian", factor_type, 2 / (1 + slope**2))
        self._kwargs = {"factor_type": factor_type, "slope": slope}


def _draw(distribution: str, scale: float, arr: NDArray) -> None:
    """A large table is drawn in parts, since a sampler needs several times its output's memory."""
    parts = [arr]
    if arr.size > _PART_SIZE and isinstance(arr, NDArray) and arr._spec.is_plain:
        rows = max(_PART_SIZE * len(arr) // arr.size, 1)
        parts = [arr[start : start + rows] for start in range(0, len(arr), rows)]
    for part in parts:
        if distribution == "uniform":
            random.uniform(-scale, scale, out=part)
        else:
            random.normal(0, scale, out=part)


def _check_choice(name: str, value: str, *choices: str) -> None:
    if value not in choices:
        raise BadValue(f"{name} is {value!r}, expected one of {choices}")
