"""Layers that compute `gamma * (x - mean) / sqrt(variance + epsilon) + beta`.

They differ in the axes that the mean and the variance are taken over. Without `scale`, gamma is
not learned, and without `center`, beta is not.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from addback.core.types import as_dtype
from addback.gluon.block import HybridBlock
from addback.gluon.parameter import Parameter, ParameterDict


class _Norm(HybridBlock):
    _kwargs: dict[str, Any]
    gamma: Parameter

    def _vector(self, name: str, size: int, init: Any, is_learned: bool, **more: Any) -> Parameter:
        req = "write" if is_learned else "null"
        return self.params.get(
            name, grad_req=req, shape=(size,), init=init, allow_deferred_init=True, **more
        )

    def _described(self, **more: Any) -> str:
        settings = ", ".join(f"{key}={value!r}" for key, value in (self._kwargs | more).items())
        return f"{type(self).__name__}({settings})"

    def __repr__(self) -> str:
        return self._described(in_channels=self.gamma.shape[0])


class _BatchNorm(_Norm):
    def __init__(
        self,
        axis: int = 1,
        momentum: float = 0.9,
        epsilon: float = 1e-5,
        center: bool = True,
        scale: bool = True,
        use_global_stats: bool = False,
        fuse_relu: bool = False,
        beta_initializer: Any = "zeros",
        gamma_initializer: Any = "ones",
        running_mean_initializer: Any = "zeros",
        running_variance_initializer: Any = "ones",
        in_channels: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._kwargs = {"axis": axis, "eps": epsilon, "momentum": momentum}
        self._kwargs |= {"fix_gamma": not scale, "use_global_stats": use_global_stats}
        self.fuse_relu = fuse_relu
        if in_channels:
            self.in_channels = in_channels

        def vector(name: str, init: Any, is_learned: bool = False) -> Parameter:
            return self._vector(name, in_channels, init, is_learned, differentiable=is_learned)

        self.gamma = vector("gamma", gamma_initializer, scale)
        self.beta = vector("beta", beta_initializer, center)
        self.running_mean = vector("running_mean", running_mean_initializer)
        self.running_var = vector("running_var", running_variance_initializer)

    def __repr__(self) -> str:
        return self._described(in_channels=self.gamma.shape[0] or None)

    def cast(self, dtype: Any) -> None:
        """Beside float16 data, its parameters are float32."""
        super().cast("float32" if as_dtype(dtype) == np.float16 else dtype)

    def hybrid_forward(
        self, F: Any, x: Any, gamma: Any, beta: Any, running_mean: Any, running_var: Any
    ) -> Any:
        normalize = F.contrib.BatchNormWithReLU if self.fuse_relu else F.BatchNorm
        return normalize(x, gamma, beta, running_mean, running_var, name="fwd", **self._kwargs)


class _PublicBatchNorm(_BatchNorm):
    """The public signature, in which the class says whether a relu follows."""

    _has_relu = False

    def __init__(
        self,
        axis: int = 1,
        momentum: float = 0.9,
        epsilon: float = 1e-5,
        center: bool = True,
        scale: bool = True,
        use_global_stats: bool = False,
        beta_initializer: Any = "zeros",
        gamma_initializer: Any = "ones",
        running_mean_initializer: Any = "zeros",
        running_variance_initializer: Any = "ones",
        in_channels: int = 0,
        **kwargs: Any,
    ) -> None:
        settings = axis, momentum, epsilon, center, scale, use_global_stats, self._has_relu
        affine = beta_initializer, gamma_initializer
        running = running_mean_initializer, running_variance_initializer
        super().__init__(*settings, *affine, *running, in_channels, **kwargs)


class BatchNorm(_PublicBatchNorm):
    """Normalizes each channel of `axis` over all other axes.

    Training uses the batch's statistics, and keeps `momentum` of the running ones. Inference, and
    training with `use_global_stats`, use the running ones.
    """


class BatchNormReLU(_PublicBatchNorm):
    """`BatchNorm`, and then a relu."""

    _has_relu = True


class InstanceNorm(_Norm):
    """Normalizes each channel of `axis` in each sample, over the remaining axes."""

    def __init__(
        self,
        axis: int = 1,
        epsilon: float = 1e-5,
        center: bool = True,
        scale: bool = False,
        beta_initializer: Any = "zeros",
        gamma_initializer: Any = "ones",
        in_channels: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._kwargs = {"eps": epsilon, "axis": axis, "center": center, "scale": scale}
        self._axis, self._epsilon = axis, epsilon
        self.gamma = self._vector("gamma", in_channels, gamma_initializer, scale)
        self.beta = self._vector("beta", in_channels, beta_initializer, center)

    def hybrid_forward(self, F: Any, x: Any, gamma: Any, beta: Any) -> Any:
        def swapped(data: Any) -> Any:
            return data if self._axis == 1 else F.swapaxes(data, dim1=1, dim2=self._axis)

        return swapped(F.InstanceNorm(swapped(x), gamma, beta, eps=self._epsilon, name="fwd"))


class LayerNorm(_Norm):
    """Normalizes along `axis`."""

    def __init__(
        self,
        axis: int = -1,
        epsilon: float = 1e-5,
        center: bool = True,
        scale: bool = True,
        beta_initializer: Any = "zeros",
        gamma_initializer: Any = "ones",
        in_channels: int = 0,
        prefix: str | None = None,
        params: ParameterDict | None = None,
    ) -> None:
        super().__init__(prefix, params)
        self._kwargs = {"eps": epsilon, "axis": axis, "center": center, "scale": scale}
        self._axis, self._epsilon, self._center, self._scale = axis, epsilon, center, scale
        self.gamma = self._vector("gamma", in_channels, gamma_initializer, scale)
        self.beta = self._vector("beta", in_channels, beta_initializer, center)

    def hybrid_forward(self, F: Any, data: Any, gamma: Any, beta: Any) -> Any:
        return F.LayerNorm(data, gamma, beta, axis=self._axis, eps=self._epsilon)


class GroupNorm(_Norm):
    """Normalizes each group of channels in each sample. A group has one gamma and one beta."""

    def __init__(
        self,
        num_groups: int = 1,
        epsilon: float = 1e-5,
        center: bool = True,
        scale: bool = True,
        beta_initializer: Any = "zeros",
        gamma_initializer: Any = "ones",
        prefix: str | None = None,
        params: ParameterDict | None = None,
    ) -> None:
        super().__init__(prefix, params)
        self._kwargs = {"eps": epsilon, "num_groups": num_groups, "center": center, "scale": scale}
        self._num_groups, self._epsilon = num_groups, epsilon
        self._center, self._scale = center, scale
        self.gamma = self._vector("gamma", num_groups, gamma_initializer, scale)
        self.beta = self._vector("beta", num_groups, beta_initializer, center)

    def __repr__(self) -> str:
        return self._described()

    def hybrid_forward(self, F: Any, data: Any, gamma: Any, beta: Any) -> Any:
        return F.GroupNorm(data, gamma, beta, num_groups=self._num_groups, eps=self._epsilon)
