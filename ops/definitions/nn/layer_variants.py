"""The older, the multi-device and the fused spellings of convolution, pooling and BatchNorm."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np

from addback.core.types import Array, DType, Shape
from addback.ops.definitions.elementwise.activation import Relu
from addback.ops.definitions.nn.convolution import Convolution
from addback.ops.definitions.nn.fused import FusedNorm
from addback.ops.definitions.nn.normalization import BatchNorm
from addback.ops.definitions.nn.pooling import Pooling
from addback.ops.operator import Field, Op
from addback.ops.registry import register

register(Convolution.name, "Convolution_v1")(Convolution)
register(BatchNorm.name, "CuDNNBatchNorm")(BatchNorm)


@register("BatchNorm_v1")
class BatchNormV1(BatchNorm):
    """`BatchNorm` along axis 1. `output_mean_var` adds the mean and the variance."""

    @classmethod
    def fields(cls) -> Mapping[str, Field]:
        names = ("eps", "momentum", "fix_gamma", "use_global_stats", "output_mean_var")
        return {name: BatchNorm.fields()[name] for name in names}

    def shown_spread(self, var: Array) -> Array:
        return var


@register("_contrib_SyncBatchNorm")
class SyncBatchNorm(BatchNormV1):
    """`BatchNorm` along axis 1. `output_mean_var` adds the mean and the variance.

    The whole batch is on one device, so `ndev` and `key` have no effect.
    """

    hints = ("ndev", "key")


@register("_contrib_BatchNormWithReLU")
class BatchNormWithReLU(BatchNorm):
    """y = max(BatchNorm(x), 0), with the attributes and further outputs of `BatchNorm`."""

    def in_mode(self, training: bool) -> Op:  # type: ignore[override]
        """It runs as the fused operator, on that one's kernels."""
        return _RectifiedNorm(norm=BatchNorm(**vars(self)).in_mode(training), activation=Relu())


class _RectifiedNorm(FusedNorm):
    """Unlike what the fusion pass makes, it is called directly, and so checks its inputs."""

    name = BatchNormWithReLU.name

    def output_names(self) -> tuple[str, ...]:
        return self.norm.output_names()

    def hidden_names(self) -> tuple[str, ...]:
        return self.norm.hidden_names()

    def result_shapes(self, shapes: Sequence[Shape]) -> list[Shape]:
        return self.norm.result_shapes(shapes)

    def result_dtypes(self, dtypes: Sequence[DType]) -> list[DType]:
        return self.norm.result_dtypes(dtypes)


@register("Pooling_v1")
class PoolingV1(Op):
    """`Pooling`, except that padding holds zeros even for max, and avg divides by the kernel's
    size even where a window overhangs the padding."""

    floats_only = True
    uses_mode = True

    kernel: tuple[int, ...] = ()
    pool_type: Literal["max", "avg", "sum"] = "max"
    global_pool: bool = False
    pooling_convention: Literal["valid", "full"] = "valid"
    stride: tuple[int, ...] = ()
    pad: tuple[int, ...] = ()

    @property
    def keeps_float16(self) -> bool:  # type: ignore[override]
        return self._pooling().keeps_float16

    def validate(self) -> None:
        self._pooling().validate()

    def in_mode(self, training: bool) -> Op:  # type: ignore[override]
        """`Pooling`, with its kernels, wherever the two agree."""
        differs = {"max": any(self.pad), "avg": self.pooling_convention == "full", "sum": False}
        return self if differs[self.pool_type] and not self.global_pool else self._pooling()

    def infer_shape(self, data: Shape) -> Shape:
        return self._pooling().infer_shape(data)

    def reference(self, data: Array) -> Any:
        if self.pool_type == "avg":
            return self._pooling(pool_type="sum").reference(data) / math.prod(self.kernel)
        return self._pooling(pad=()).reference(self._padded(data))

    def backward(self, grad: Array, data: Array, output: Array) -> Any:
        if self.pool_type == "avg":
            shares = grad / math.prod(self.kernel)
            return self._pooling(pool_type="sum").backward(shares, data, output)
        padded = self._pooling(pad=()).backward(grad, self._padded(data), output)
        return padded[(..., *(slice(p, p + size) for p, size in zip(self.pad, data.shape[2:])))]

    def _pooling(self, **changes: Any) -> Pooling:
        return Pooling(**{name: getattr(self, name) for name in self.fields()} | changes)

    def _padded(self, data: Array) -> Array:
        return np.pad(data, [(size, size) for size in (0, 0, *self.pad)])
