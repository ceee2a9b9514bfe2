"""Samples whose elements depend on one another: choices, counts and correlated normals."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from addback.core.errors import BadValue
from addback.core.randomness import generator
from addback.core.types import Array, DType, Shape
from addback.ops.definitions.numpy.distributions import check_domain
from addback.ops.definitions.numpy.promotion import INT64, floating, promoted
from addback.ops.definitions.shape.creation import check_device_name
from addback.ops.operator import Op
from addback.ops.registry import register


def _rounding(values: Array) -> float:
    """The relative error to forgive in values that were computed in their dtype."""
    return 8 * float(np.finfo(floating(values.dtype)).eps)


@register("_npi_choice")
class Choice(Op):
    """Positions among `a` items, or among the rows of the first input if `a` is None.

    If `weighted`, the last input holds their weights.
    """

    inputs = own_dtype = ("input1", "input2")
    is_literal = is_random = True
    differentiable = False

    a: int | None
    size: tuple[int, ...] | None = ()
    ctx: str | None = None
    replaces: bool = True
    weighted: bool = False

    @classmethod
    def parse(cls, attributes: Mapping[str, Any]) -> Self:
        """Graphs call the attribute `replace`, which here is the name of a method."""
        return super().parse(
            {"replaces" if k == "replace" else k: v for k, v in attributes.items()}
        )

    def validate(self) -> None:
        check_device_name(self.ctx or "")

    def input_names(self) -> tuple[str, ...]:
        return self.inputs[: (self.a is None) + self.weighted]

    def infer_shape(self, *shapes: Shape) -> Shape:
        if self.a is None and not shapes[0]:
            raise BadValue("a has shape (), expected an int or an array with an axis")
        count, size = shapes[0][0] if self.a is None else self.a, self.size or ()
        if self.weighted and shapes[-1] != (count,):
            raise BadValue(f"p has shape {shapes[-1]}, expected ({count},)")
        if count < (min(1, math.prod(size)) if self.replaces else math.prod(size)):
            raise BadValue(f"cannot choose {math.prod(size)} of {count} items")
        return size

    def infer_dtype(self, *dtypes: DType) -> DType:
        return INT64

    def reference(self, *arrays: Array) -> Any:
        count, size, p = len(arrays[0]) if self.a is None else self.a, self.size or (), None
        if self.weighted:
            check_domain("p", arrays[-1], ">= 0")
            p = arrays[-1].astype(np.float64)
            needed = 1 if self.replaces else math.prod(size)
            if np.count_nonzero(p) < needed or np.isinf(p).any():
                raise BadValue(f"p must be finite, and have {needed} or more weights above 0")
            p /= p.sum()
        return generator().choice(count, size, self.replaces, p)


@register("_npi_multinomial")
class Multinomial(Op):
    """How often each class comes up in `n` trials. The last class has the probability left over."""

    inputs = ("a",)
    is_literal = is_random = keeps_float16 = True
    differentiable = False

    n: int
    pvals: tuple[float, ...] | None = None
    size: tuple[int, ...] | None = None

    def validate(self) -> None:
        check_domain("n", self.n, ">= 0")

    def input_names(self) -> tuple[str, ...]:
        return self.inputs if self.pvals is None else ()

    def infer_shape(self, *shapes: Shape) -> Shape:
        classes = shapes[0] if self.pvals is None else (len(self.pvals),)
        if len(classes) != 1:
            raise BadValue(f"pvals has shape {classes}, expected one axis")
        return (self.size or ()) + classes

    def infer_dtype(self, *dtypes: DType) -> DType:
        return INT64

    def reference(self, *arrays: Array) -> Any:
        given = arrays[0] if arrays else np.array(self.pvals)
        check_domain("pvals", given, "in [0, 1]")
        total = given[:-1].sum(dtype=np.float64)
        if total > 1 + max(_rounding(given), 1e-12):
            raise BadValue(f"sum(pvals[:-1]) is {total}, expected at most 1")
        return generator().multinomial(self.n, given.astype(np.float64) / max(total, 1), self.size)


@register("_npi_multivariate_normal")
class MultivariateNormal(Op):
    """`size` normal vectors for each mean and covariance matrix, whose leading axes broadcast."""

    inputs = own_dtype = ("mean", "cov")
    is_literal = is_random = keeps_float16 = True

    size: tuple[int, ...] | None = None

    def infer_shape(self, mean: Shape, cov: Shape) -> Shape:
        pairs = zip(mean[::-1], cov[-2::-1])
        if not mean or cov[-2:] != mean[-1:] * 2 or any(1 != m != n != 1 for m, n in pairs):
            raise BadValue(
                f"mean has shape {mean} and cov {cov}, expected (..., n) and (..., n, n)"
            )
        return (self.size or ()) + np.broadcast_shapes(mean, cov[:-1])

    def infer_dtype(self, *dtypes: DType) -> DType:
        return floating(promoted(*dtypes))

    def reference(self, mean: Array, cov: Array) -> Any:
        if not np.isfinite(cov).all():
            raise BadValue("cov is not finite")
        variances, axes = np.linalg.eigh(cov.astype(np.float64))
        slack = _rounding(cov) * np.abs(variances).sum(-1, keepdims=True)
        if (variances < -slack).any() or (
            np.abs(cov - cov.swapaxes(-1, -2)) > slack[..., None]
        ).any():
            raise BadValue("cov is not symmetric and positive semidefinite")
        noise = generator().standard_normal(self.infer_shape(mean.shape, cov.shape))
        return mean + np.einsum("...ij,...j->...i", axes, noise * np.sqrt(variances.clip(0)))
