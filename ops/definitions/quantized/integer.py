"""`IntegerLayer`: a convolution or FullyConnected on codes, with what its kernels do after it."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from addback.core.types import FLOAT32, Array, DType, Shape
from addback.ops.definitions.linalg.dense import FullyConnected
from addback.ops.definitions.nn.convolution import Convolution
from addback.ops.definitions.quantized.codes import OnCodes, as_codes
from addback.ops.operator import Op


def is_depthwise(layer: Op, data: Shape) -> bool:
    return isinstance(layer, Convolution) and 1 < layer.num_group == layer.num_filter == data[1]


class IntegerLayer(OnCodes):
    """factors * outer(inner(layer(data, weight) * scale + bias) + residual * step), as `dtype`.

    The weight is int8, but that of a depthwise convolution may be float32. `scale` has one value,
    or one for each filter. An expansion makes the bare layer, and fusion adds the rest.
    """

    layer: Convolution | FullyConnected  # without a bias
    has_small_pairs: bool = False  # no neighbouring weights add up to more than PAIR_LIMIT
    inner: Op | None = None  # a clamp or a leaky ReLU
    adds_residual: bool = False
    outer: Op | None = None  # a clamp
    factors: int = 0
    dtype: DType = FLOAT32

    @property
    def name(self) -> str:  # type: ignore[override]
        inner, outer = (op and op.name for op in (self.inner, self.outer))
        parts = f"int8 {self.layer.name}", inner, self.adds_residual and "add", outer
        return "+".join(part for part in parts if part)

    def input_names(self) -> tuple[str, ...]:
        residual = ("residual", "step") * self.adds_residual
        return ("data", "weight", "scale", "bias", *residual, *["factor"] * self.factors)

    def infer_shape(self, data: Shape, weight: Shape, *others: Shape) -> Shape:
        return self.layer.result_shapes([data, weight])[0]

    def infer_dtype(self, *dtypes: DType) -> DType:
        return self.dtype

    def reference(self, data: Array, weight: Array, scale: Array, bias: Array, *rest: Array) -> Any:
        sums = self.layer.reference(data.astype(np.float64), weight.astype(np.float64))
        sums = sums.reshape(self.infer_shape(data.shape, weight.shape))
        spatial = (1,) * (sums.ndim - 2) if isinstance(self.layer, Convolution) else ()
        values = sums * scale.reshape(-1, *spatial) + bias.reshape(-1, *spatial)
        if self.inner:
            values = self.inner.reference(values)
        if self.adds_residual:
            values = values + rest[0] * rest[1].astype(np.float64)
        if self.outer:
            values = self.outer.reference(values)
        factor = math.prod(x.item() for x in rest[2 * self.adds_residual :])
        return as_codes(values * factor, self.dtype)
