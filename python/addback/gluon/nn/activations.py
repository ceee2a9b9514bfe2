"""`mx.gluon.nn.activations`: layers that apply a function to each element."""

from __future__ import annotations

from typing import Any

from addback import initializer
from addback.core.errors import BadAssumption
from addback.core.missing import explain_missing
from addback.gluon.block import HybridBlock

_QUARTER = initializer.Constant(0.25)


class Activation(HybridBlock):
    """`activation` is "relu", "sigmoid", "tanh", "softrelu" or "softsign"."""

    def __init__(self, activation: str, **kwargs: Any) -> None:
        self._act_type = activation
        super().__init__(**kwargs)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._act_type})"

    def _alias(self) -> str:
        return self._act_type

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return F.Activation(x, act_type=self._act_type, name="fwd")


def trailing_activation(activation: str | None) -> Activation | None:
    """The `act` of a layer that has an `activation` argument. Call it in the layer's scope."""
    return None if activation is None else Activation(activation, prefix=f"{activation}_")


class LeakyReLU(HybridBlock):
    """`alpha * x` where x is negative, and x elsewhere."""

    def __init__(self, alpha: float, **kwargs: Any) -> None:
        if alpha < 0:
            raise BadAssumption(f"alpha is {alpha}, expected 0 or more")
        super().__init__(**kwargs)
        self._alpha = alpha

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._alpha})"

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return F.LeakyReLU(x, act_type="leaky", slope=self._alpha, name="fwd")


class PReLU(HybridBlock):
    """`LeakyReLU` that learns its slope: one, or one for each of `in_channels`."""

    def __init__(
        self, alpha_initializer: Any = _QUARTER, in_channels: int = 1, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.alpha = self.params.get("alpha", shape=(in_channels,), init=alpha_initializer)

    def hybrid_forward(self, F: Any, x: Any, alpha: Any) -> Any:
        return F.LeakyReLU(x, alpha, act_type="prelu", name="fwd")


class ELU(HybridBlock):
    """`alpha * (exp(x) - 1)` where x is negative, and x elsewhere."""

    def __init__(self, alpha: float = 1.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._alpha = alpha

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return F.LeakyReLU(x, act_type="elu", slope=self._alpha)


class SELU(HybridBlock):
    """`ELU` with the constants that keep a mean of 0 and a variance of 1."""

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return F.LeakyReLU(x, act_type="selu", name="fwd")


class GELU(HybridBlock):
    """`x * (1 + erf(x / sqrt(2))) / 2`."""

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return F.LeakyReLU(x, act_type="gelu", name="fwd")


class Swish(HybridBlock):
    """`x * sigmoid(beta * x)`."""

    def __init__(self, beta: float = 1.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._beta = beta

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return x * F.sigmoid(x * self._beta, name="fwd")


explain_missing(globals())
