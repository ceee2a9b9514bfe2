"""Chains of operators that run as one kernel. Only the executor's fusion pass makes them."""

from __future__ import annotations

import math
from collections.abc import Collection
from typing import Any, Self

from addback.core.forking import cached_property
from addback.core.types import Array, Shape
from addback.ops.definitions.elementwise.activation import Nonlinearity
from addback.ops.definitions.elementwise.hard_swish import HardSwish
from addback.ops.definitions.elementwise.leaky import LeakyReLU
from addback.ops.definitions.elementwise.unary import Clip
from addback.ops.definitions.linalg.dense import FullyConnected
from addback.ops.definitions.nn.convolution import Convolution
from addback.ops.definitions.nn.normalization import BatchNorm
from addback.ops.operator import Op


def clamp_limits(activation: Op | None) -> tuple[float, float] | None:
    """The range that an activation confines its input to, if it does nothing else."""
    if isinstance(activation, Clip):
        return activation.a_min, activation.a_max
    if isinstance(activation, Nonlinearity) and activation.function == "relu":
        return 0, math.inf
    return None


def has_slopes(activation: Op | None) -> bool:
    """Whether an activation only scales what is negative."""
    return isinstance(activation, LeakyReLU) and activation.act_type in ("leaky", "prelu")


def is_gelu(activation: Op | None) -> bool:
    return isinstance(activation, LeakyReLU) and activation.act_type == "gelu"


class Fused(Op):
    """activation(the first operators + residual), where either of the last two may be absent."""

    adds_residual: bool = False
    activation: Op | None = None

    def first_ops(self) -> list[Op]:
        raise NotImplementedError

    @property
    def name(self) -> str:  # type: ignore[override]
        last = [self.activation.name] if self.activation else []
        return "+".join([op.name for op in self.first_ops()] + ["add"] * self.adds_residual + last)

    @cached_property
    def key(self) -> str:
        return f"{self.name}{[op.key for op in (*self.first_ops(), self.activation) if op]}"

    def __repr__(self) -> str:
        return self.name

    @property
    def limits(self) -> dict[str, float]:
        low, high = clamp_limits(self.activation) or (-math.inf, math.inf)
        return {"low": low, "high": high, "swishes": isinstance(self.activation, HardSwish)}

    def input_names(self) -> tuple[str, ...]:
        own = (name for op in self.first_ops() for name in op.input_names()[1:])
        slopes = len(self.activation.input_names()) - 1 if self.activation else 0
        return ("data", *own, *["residual"] * self.adds_residual, *["slope"] * slopes)

    def finished(self, value: Array, arrays: tuple[Array, ...]) -> Any:
        named = dict(zip(self.input_names(), arrays))
        value = value + named["residual"] if self.adds_residual else value
        slopes = [named["slope"]] if "slope" in named else []
        return self.activation.reference(value, *slopes) if self.activation else value


class FusedConvolution(Fused):
    """Convolution, then optionally BatchNorm with its moving statistics. It has no gradient."""

    convolution: Convolution
    norm: BatchNorm | None = None

    def first_ops(self) -> list[Op]:
        return [self.convolution, self.norm] if self.norm else [self.convolution]

    def reference(self, *arrays: Array) -> Any:
        count = len(self.convolution.input_names())
        value = self.convolution.reference(*arrays[:count])
        if self.norm:
            value = self.norm.reference(value, *arrays[count : count + 4])[0]
        return self.finished(value, arrays)


class FusedDense(Fused):
    """It has no gradient."""

    dense: FullyConnected

    def first_ops(self) -> list[Op]:
        return [self.dense]

    def reference(self, *arrays: Array) -> Any:
        value = self.dense.reference(*arrays[: len(self.dense.input_names())])
        return self.finished(value.reshape(self.dense.infer_shape(arrays[0].shape)), arrays)


class FusedNorm(Fused):
    """BatchNorm over axis 1, in either mode."""

    auxiliary = BatchNorm.auxiliary
    hidden = ("mean", "var")

    norm: BatchNorm

    def first_ops(self) -> list[Op]:
        return [self.norm]

    def updated_names(self) -> tuple[str, ...]:
        return self.norm.updated_names()

    def frozen(self, trained: Collection[int]) -> Self:
        return self if trained else self.replace(norm=self.norm.frozen(trained))

    def infer_shape(self, *shapes: Shape) -> list[Shape]:
        return self.norm.infer_shape(*shapes)

    def reference(self, *arrays: Array) -> Any:
        value, *others = self.norm.reference(*arrays[:5])
        return self.finished(value, arrays), *others

    def backward(
        self,
        grad: Array,
        data: Array,
        gamma: Array,
        beta: Array,
        mean: Array,
        var: Array,
        output: Array,
    ) -> Any:
        if isinstance(self.activation, Clip | HardSwish):  # never fused together with a residual
            frozen = self.norm.replace(use_global_stats=True)
            grad = self.activation.backward(grad, frozen.reference(data, gamma, beta, mean, var)[0])
        elif isinstance(self.activation, Nonlinearity):
            grad = self.activation.backward(grad, output)
        return *self.norm.backward(grad, data, gamma, mean, var), grad
