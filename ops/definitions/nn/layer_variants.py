"""The older and the multi-device spellings of convolution, pooling and BatchNorm."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import Array, Shape
from addback.ops.definitions.nn.convolution import Convolution
from addback.ops.definitions.nn.normalization import BatchNorm
from addback.ops.definitions.nn.pooling import Pooling
from addback.ops.operator import Field, Op
from addback.ops.registry import register

register(Convolution.name, "Convolution_v1")(Convolution)
register(BatchNorm.name, "CuDNNBatchNorm")(BatchNorm)


@register("BatchNorm_v1")
class BatchNormV1(BatchNorm):
    """`BatchNorm` along axis 1. `output_mean_var` is not supported."""

    @classmethod
    def fields(cls) -> Mapping[str, Field]:
        names = ("eps", "momentum", "fix_gamma", "use_global_stats", "output_mean_var")
        return {name: BatchNorm.fields()[name] for name in names}

    def validate(self) -> None:
        super().validate()
        if self.output_mean_var:
            raise MXNetError("output_mean_var=True is not supported; BatchNorm has it")


@register("_contrib_SyncBatchNorm")
class SyncBatchNorm(BatchNormV1):
    """`BatchNorm` along axis 1. `output_mean_var` is not supported.

    The whole batch is on one device, so `ndev` and `key` have no effect.
    """

    hints = ("ndev", "key")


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
