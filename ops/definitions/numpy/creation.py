"""Arrays that are made from attributes, or from another array's shape."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from addback.core.errors import BadValue
from addback.core.types import FLOAT32, DType, Shape
from addback.ops.composite import Composite
from addback.ops.definitions.shape import creation
from addback.ops.definitions.shared.integers import KeepsIntegers, progression
from addback.ops.definitions.shared.templates import define
from addback.ops.gradient import Namespace
from addback.ops.registry import register

define(["_npi_zeros"], "`np.zeros`.", creation.Zeros, is_literal=True)
define(["_npi_ones"], "`np.ones`.", creation.Ones, is_literal=True)
define(["_npi_arange"], "`np.arange`.", creation.Arange, is_literal=True)


class Source(creation.Source):
    is_literal = True

    ctx: str = ""
    dtype: DType = FLOAT32


@register("_npi_full_like")
class FullLike(Composite, KeepsIntegers):
    """`np.full_like`."""

    inputs = shape_only = ("a",)
    same_shape = True
    scalars = ("fill_value",)

    fill_value: float
    ctx: str = ""
    dtype: np.dtype[Any] | None = None

    def validate(self) -> None:
        creation.check_device_name(self.ctx)

    def infer_dtype(self, a: DType) -> DType:
        return a if self.dtype is None else self.dtype

    def expand(self, F: Namespace[Any], a: Any) -> Any:
        dtype = self.infer_dtype(a.dtype)
        return F._full(shape=a.shape, dtype=dtype, value=self.exact("fill_value"))


@register("_npi_logspace")
class Logspace(Source):
    """`np.logspace`."""

    start: float
    stop: float
    num: int
    endpoint: bool = True
    base: float = 10.0

    def infer_shape(self) -> Shape:
        return (self.num,)

    def reference(self) -> Any:
        return np.logspace(self.start, self.stop, self.num, self.endpoint, self.base)


class _Matrix(Source):
    make: ClassVar[Callable[..., Any]]

    N: int
    M: int | None = None
    k: int = 0

    def infer_shape(self) -> Shape:
        return (self.N, self.N if self.M is None else self.M)

    def reference(self) -> Any:
        return type(self).make(self.N, self.M, self.k, self.dtype)


define(["_npi_eye"], "`np.eye`.", _Matrix, make=staticmethod(np.eye))
define(["_npi_tri"], "Ones on diagonal `k` and below it.", _Matrix, make=staticmethod(np.tri))


@register("_npi_identity")
class Identity(Source):
    """`np.identity`."""

    shape: tuple[int, ...]

    def infer_shape(self) -> Shape:
        if len(self.shape) != 2 or self.shape[0] != self.shape[1]:
            raise BadValue(f"shape is {self.shape}, expected that of a square matrix")
        return self.shape

    def reference(self) -> Any:
        return np.identity(self.shape[0], self.dtype)


@register("_npi_indices")
class Indices(Source):
    """`np.indices`."""

    dimensions: tuple[int, ...]

    def infer_dtype(self) -> DType:
        dtype: DType = vars(self).get("dtype", np.dtype("int32"))
        return dtype

    def infer_shape(self) -> Shape:
        return (len(self.dimensions), *self.dimensions)

    def reference(self) -> Any:
        grid = np.empty(self.infer_shape(), self.infer_dtype())
        for axis, size in enumerate(self.dimensions):
            np.moveaxis(grid[axis], axis, -1)[...] = progression(0, 1, size, grid.dtype)
        return grid


class _Window(Source):
    make: ClassVar[Callable[..., Any]]

    M: int

    def infer_shape(self) -> Shape:
        return (max(self.M, 0),)

    def reference(self) -> Any:
        return type(self).make(self.M)


for _name in ("blackman", "hamming", "hanning"):
    define([f"_npi_{_name}"], f"`np.{_name}`.", _Window, make=staticmethod(getattr(np, _name)))
