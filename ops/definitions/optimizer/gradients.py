"""What a training loop does to many arrays at once: norms, rates and checks for overflow."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import FLOAT32, Array, DType, Shape
from addback.ops.operator import Op
from addback.ops.registry import register


class _OfSeveral(Op):
    """Takes arrays of any shapes and dtypes, and gives float32."""

    differentiable = False

    def validate(self) -> None:
        if not self.input_names():
            raise MXNetError("takes one or more arrays")

    def expected_dtypes(self, dtypes: Sequence[DType | None]) -> Mapping[str, DType]:
        return {}

    def infer_dtype(self, *dtypes: DType) -> DType:
        return FLOAT32


@register("multi_sum_sq")
class SumsOfSquares(_OfSeveral):
    """The sum of the squares of each array."""

    num_arrays: int

    variadic = "num_arrays"

    def infer_shape(self, *shapes: Shape) -> Shape:
        return (self.num_arrays,)

    def reference(self, *arrays: Array) -> Array:
        return np.array([np.square(x, dtype=np.float64).sum() for x in arrays])


@register("all_finite")
class AllFinite(_OfSeveral):
    """1 if no element is infinite or NaN, else 0."""

    init_output: bool = True

    def validate(self) -> None:
        super().validate()
        if not self.init_output:
            raise MXNetError("init_output=False is not supported; multiply the results instead")

    def infer_shape(self, *shapes: Shape) -> Shape:
        return (1,)

    def reference(self, *arrays: Array) -> Array:
        return np.array([all(np.isfinite(x).all() for x in arrays)])


@register("multi_all_finite")
class MultiAllFinite(AllFinite):
    """1 if no element of any array is infinite or NaN, else 0."""

    num_arrays: int = 1

    variadic = "num_arrays"


@register("multi_lars")
class MultiLars(Op):
    """The rates of LARS: lrs * eta * w / (g + wds * w + eps), or lrs where w or g is not positive.

    w = sqrt(weights_sum_sq), and g = rescale_grad * sqrt(grads_sum_sq).
    """

    eta: float
    eps: float
    rescale_grad: float = 1.0

    inputs = ("lrs", "weights_sum_sq", "grads_sum_sq", "wds")
    scalars = ("eta", "eps", "rescale_grad")
    same_shape = True
    floats_only = True
    differentiable = False

    def reference(self, lrs: Array, weights: Array, grads: Array, wds: Array) -> Array:
        w, g = np.sqrt(weights), self.rescale_grad * np.sqrt(grads)
        return np.where((w <= 0) | (g <= 0), lrs, lrs * self.eta * w / (g + wds * w + self.eps))
