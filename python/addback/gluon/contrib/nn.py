"""`mx.gluon.contrib.nn`: branches, pixel shuffles and other further layers."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from typing import Any, Self

from addback import ndarray
from addback.core.missing import explain_missing
from addback.gluon.block import Block, HybridBlock
from addback.gluon.nn.basic_layers import Embedding
from addback.gluon.nn.norms import BatchNorm
from addback.gluon.nn.sequences import HybridSequential, Sequential, _Sequence
from addback.gluon.nn.windows import Sizes, window
from addback.gluon.parameter import ParameterDict

__all__ = [
    "Concurrent", "HybridConcurrent", "Identity", "PixelShuffle1D", "PixelShuffle2D",
    "PixelShuffle3D", "SparseEmbedding", "SyncBatchNorm",
]  # fmt: skip


class _Branches(_Sequence):
    def __init__(
        self, axis: int = -1, prefix: str | None = None, params: ParameterDict | None = None
    ) -> None:
        super().__init__(prefix, params)
        self.axis = axis

    def _empty_like(self) -> Self:
        return type(self)(axis=self.axis, prefix=self._prefix)

    def _joined(self, F: Any, x: Any) -> Any:
        return F.concat(*[block(x) for block in self._children.values()], dim=self.axis)


class Concurrent(_Branches, Sequential):
    """Gives each of its blocks the same input, and joins their outputs along `axis`."""

    def forward(self, x: Any) -> Any:
        return self._joined(ndarray, x)


class HybridConcurrent(_Branches, HybridSequential):
    """A `Concurrent` of `HybridBlock`s, which `hybridize` makes one graph."""

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return self._joined(F, x)


class Identity(HybridBlock):
    """Returns its input, as a branch that does nothing."""

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return x


class SparseEmbedding(Block):
    """An `Embedding` whose weight is row-sparse, like its gradient. It cannot be hybridized."""

    def __init__(
        self,
        input_dim: int,
        output_dim: int,
        dtype: Any = "float32",
        weight_initializer: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._kwargs: dict[str, Any] = {"input_dim": input_dim, "output_dim": output_dim}
        self._kwargs |= {"dtype": dtype, "sparse_grad": True}
        stypes = {"stype": "row_sparse", "grad_stype": "row_sparse"}
        self.weight = self.params.get(
            "weight", shape=(input_dim, output_dim), init=weight_initializer, dtype=dtype, **stypes
        )

    __repr__ = Embedding.__repr__

    def cast(self, dtype: Any) -> None:
        super().cast(dtype)
        self._kwargs["dtype"] = dtype

    def forward(self, x: Any) -> Any:
        return ndarray.Embedding(x, self.weight.row_sparse_data(x), **self._kwargs)


class SyncBatchNorm(BatchNorm):
    """`BatchNorm` along axis 1. Its statistics are those of one call, so do not split the batch."""

    def __init__(
        self,
        in_channels: int = 0,
        num_devices: int | None = None,
        momentum: float = 0.9,
        epsilon: float = 1e-5,
        center: bool = True,
        scale: bool = True,
        use_global_stats: bool = False,
        beta_initializer: Any = "zeros",
        gamma_initializer: Any = "ones",
        running_mean_initializer: Any = "zeros",
        running_variance_initializer: Any = "ones",
        **kwargs: Any,
    ) -> None:
        settings = 1, momentum, epsilon, center, scale, use_global_stats
        affine = beta_initializer, gamma_initializer
        running = running_mean_initializer, running_variance_initializer
        super().__init__(*settings, *affine, *running, in_channels, **kwargs)
        del self._kwargs["axis"]
        self._kwargs |= {"ndev": num_devices or 1, "key": self.prefix}

    def hybrid_forward(
        self, F: Any, x: Any, gamma: Any, beta: Any, running_mean: Any, running_var: Any
    ) -> Any:
        is_placed = self.gamma._data or self.gamma._deferred_init
        if is_placed and len(self.gamma.list_ctx()) > 1 and not self._kwargs["use_global_stats"]:
            warnings.warn(
                "SyncBatchNorm does not join the statistics of several contexts; "
                "train on one, which uses all cores",
                stacklevel=1,
            )
        arrays = x, gamma, beta, running_mean, running_var
        return F.contrib.SyncBatchNorm(*arrays, name="fwd", **self._kwargs)


class _PixelShuffle(HybridBlock):
    def __init__(self, factor: Sizes, rank: int) -> None:
        super().__init__()
        self._factors = tuple(map(int, window("factor", factor, rank)))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._factors})"

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        factors, rank = dict(enumerate(self._factors)), len(self._factors)
        if rank < 3:
            return _shuffled(F, x, factors, rank)
        # Axis by axis, since MXNet could not run an export that transposes more than six.
        for axis in reversed(factors):
            x = _shuffled(F, x, {axis: factors[axis]}, rank)
        return x


def _shuffled(F: Any, x: Any, factors: Mapping[int, int], rank: int) -> Any:
    """Cut each factor off the channels, and put it behind its spatial axis."""
    for cut, factor in enumerate(reversed(list(factors.values()))):
        x = F.reshape(x, shape=(0, -4, -1, factor, *[0] * (cut + rank)))
    order = [0, 1]
    for axis in range(rank):
        order.append(2 + len(factors) + axis)
        if axis in factors:
            order.append(2 + list(factors).index(axis))
    joined = (0, 0, *[-3 if axis in factors else 0 for axis in range(rank)])
    return F.reshape(F.transpose(x, axes=tuple(order)), shape=joined)


class PixelShuffle1D(_PixelShuffle):
    """Turns (N, C * f, W) into (N, C, W * f)."""

    def __init__(self, factor: int) -> None:
        super().__init__(factor, 1)
        (self._factor,) = self._factors

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._factor})"


class PixelShuffle2D(_PixelShuffle):
    """Turns (N, C * f1 * f2, H, W) into (N, C, H * f1, W * f2)."""

    def __init__(self, factor: Sizes) -> None:
        super().__init__(factor, 2)


class PixelShuffle3D(_PixelShuffle):
    """Turns (N, C * f1 * f2 * f3, D, H, W) into (N, C, D * f1, H * f2, W * f3)."""

    def __init__(self, factor: Sizes) -> None:
        super().__init__(factor, 3)


explain_missing(globals())
