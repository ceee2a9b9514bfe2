"""Initializers whose values are fixed."""

from __future__ import annotations

from typing import Any

import numpy as np

from addback.initializer.base import Initializer, alias, register
from addback.ndarray import NDArray


@register
@alias("zeros")
class Zero(Initializer):
    """Weights of 0."""

    def __init__(self) -> None:
        super().__init__()

    _init_weight = Initializer._init_zero


@register
@alias("ones")
class One(Initializer):
    """Weights of 1."""

    def __init__(self) -> None:
        super().__init__()

    _init_weight = Initializer._init_one


@register
class Constant(Initializer):
    """Weights of `value`: a number, or an array that broadcasts to their shape."""

    def __init__(self, value: Any) -> None:
        super().__init__(value=value)
        self.value = value

    def dumps(self) -> str:
        self._kwargs = {"value": np.asarray(self.value).tolist()}
        return super().dumps()

    def _init_weight(self, name: str, arr: NDArray) -> None:
        arr[:] = self.value


@register
class Bilinear(Initializer):
    """Kernels with which a Deconvolution or UpSampling interpolates linearly."""

    def __init__(self) -> None:
        super().__init__()

    _init_weight = Initializer._init_bilinear
