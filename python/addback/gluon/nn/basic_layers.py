"""`mx.gluon.nn.basic_layers`: `Dense`, `Embedding`, `Dropout` and `Flatten`.

Libraries import the sequences, the norms and the lambdas from here too.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from addback.core.missing import explain_missing
from addback.gluon.block import Block, HybridBlock
from addback.gluon.nn.activations import Activation, trailing_activation
from addback.gluon.nn.lambdas import HybridLambda, Lambda
from addback.gluon.nn.norms import (
    BatchNorm,
    BatchNormReLU,
    GroupNorm,
    InstanceNorm,
    LayerNorm,
    _BatchNorm,
)
from addback.gluon.nn.sequences import HybridSequential, Sequential

__all__ = [
    "Activation", "BatchNorm", "BatchNormReLU", "Block", "Dense", "Dropout", "Embedding", "Flatten",
    "GroupNorm", "HybridBlock", "HybridLambda", "HybridSequential", "InstanceNorm", "Lambda",
    "LayerNorm", "Sequential", "_BatchNorm",
]  # fmt: skip


class Dense(HybridBlock):
    """`activation(x @ weight.T + bias)`, with `units` outputs.

    With `flatten`, all axes of x but the first are its features; else only the last is.
    """

    def __init__(
        self,
        units: int,
        activation: str | None = None,
        use_bias: bool = True,
        flatten: bool = True,
        dtype: Any = "float32",
        weight_initializer: Any = None,
        bias_initializer: Any = "zeros",
        in_units: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._flatten, self._units, self._in_units = flatten, units, in_units
        get, both = self.params.get, {"dtype": dtype, "allow_deferred_init": True}
        self.weight = get("weight", shape=(units, in_units), init=weight_initializer, **both)
        self.bias = get("bias", shape=(units,), init=bias_initializer, **both) if use_bias else None
        with self.name_scope():
            self.act = trailing_activation(activation)

    def __repr__(self) -> str:
        units, in_units = self.weight.shape
        return f"{type(self).__name__}({in_units or None} -> {units}, {self.act or 'linear'})"

    def hybrid_forward(self, F: Any, x: Any, weight: Any, bias: Any = None) -> Any:
        y = F.FullyConnected(
            x,
            weight,
            bias,
            num_hidden=self._units,
            no_bias=bias is None,
            flatten=self._flatten,
            name="fwd",
        )
        return y if self.act is None else self.act(y)


class Embedding(HybridBlock):
    """Gives for each index below `input_dim` a learned row of `output_dim` values.

    With `sparse_grad`, the gradient holds only the rows that were read.
    """

    def __init__(
        self,
        input_dim: int,
        output_dim: int,
        dtype: Any = "float32",
        weight_initializer: Any = None,
        sparse_grad: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._kwargs = {"input_dim": input_dim, "output_dim": output_dim}
        self._kwargs |= {"dtype": dtype, "sparse_grad": sparse_grad}
        self.weight = self.params.get(
            "weight",
            shape=(input_dim, output_dim),
            init=weight_initializer,
            dtype=dtype,
            allow_deferred_init=True,
            grad_stype="row_sparse" if sparse_grad else "default",
        )

    def __repr__(self) -> str:
        return type(self).__name__ + "({input_dim} -> {output_dim}, {dtype})".format(**self._kwargs)

    def cast(self, dtype: Any) -> None:
        super().cast(dtype)
        self._kwargs["dtype"] = dtype

    def hybrid_forward(self, F: Any, x: Any, weight: Any) -> Any:
        return F.Embedding(x, weight, name="fwd", **self._kwargs)


class Dropout(HybridBlock):
    """In training, zeroes the share `rate` of the elements and scales the others up.

    Along `axes`, all elements have the same fate.
    """

    def __init__(self, rate: float, axes: Sequence[int] = (), **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._rate, self._axes = rate, axes

    def __repr__(self) -> str:
        return f"{type(self).__name__}(p = {self._rate}, axes={self._axes})"

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        if not self._rate:
            return F.identity(x)
        return F.Dropout(x, p=self._rate, axes=self._axes, name="fwd")


class Flatten(HybridBlock):
    """Joins all axes but the first."""

    def __repr__(self) -> str:
        return type(self).__name__

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return F.Flatten(x)


explain_missing(globals())
