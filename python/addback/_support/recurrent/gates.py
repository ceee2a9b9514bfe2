"""One step of each kind of cell, from the projections of its input and of its hidden state.

`name` starts the names of a step's nodes, which are MXNet's. `axis` is that of the channels.
With `names_all`, sums and products are named by the step too, and else by the name scope.
"""

from __future__ import annotations

from typing import Any


def activate(F: Any, x: Any, activation: Any, **kwargs: Any) -> Any:
    """`activation` is an `act_type` or a function."""
    if isinstance(activation, str):
        return F.Activation(x, act_type=activation, **kwargs)
    return activation(x, **kwargs)


def plain_step(
    F: Any, i2h: Any, h2h: Any, name: str, activation: Any = "tanh", names_all: bool = False
) -> Any:
    """The next hidden state."""
    total = F._internal._plus(i2h, h2h, name=_label(name, "plus0", names_all))
    return activate(F, total, activation, name=f"{name}out")


def lstm_step(
    F: Any,
    i2h: Any,
    h2h: Any,
    memory: Any,
    name: str,
    activation: Any = "tanh",
    gate_activation: Any = "sigmoid",
    axis: int = 1,
    names_all: bool = False,
    result: str = "out",  # ends the name of the hidden state
) -> tuple[Any, Any]:
    """The next hidden state and the next memory."""
    total = F._internal._plus(i2h, h2h, name=_label(name, "plus0", names_all))
    parts = F.SliceChannel(total, num_outputs=4, axis=axis, name=f"{name}slice")
    admit, keep, candidate, emit = (
        activate(F, parts[i], activation if gate == "c" else gate_activation, name=name + gate)
        for i, gate in enumerate("ifco")
    )
    kept = F._internal._mul(keep, memory, name=_label(name, "mul0", names_all))
    admitted = F._internal._mul(admit, candidate, name=_label(name, "mul1", names_all))
    memory = F.elemwise_add(kept, admitted, name=f"{name}state")
    named = {"name": f"{name}activation0"} if names_all else {}
    shown = activate(F, memory, activation, **named)
    return F.elemwise_mul(emit, shown, name=name + result), memory


def gru_step(
    F: Any,
    i2h: Any,
    h2h: Any,
    hidden: Any,
    name: str,
    activation: Any = "tanh",
    axis: int = 1,
    inner_name: str | None = None,  # starts the names of all nodes but the result
    names_all: bool = False,
) -> Any:
    """The next hidden state. The reset gate scales the projection of `hidden`, bias included."""
    inner = name if inner_name is None else inner_name

    def plus(a: Any, b: Any, label: str) -> Any:
        return F._internal._plus(a, b, name=_label(inner, label, names_all))

    def times(a: Any, b: Any, label: str) -> Any:
        return F._internal._mul(a, b, name=_label(inner, label, names_all))

    x = F.SliceChannel(i2h, num_outputs=3, axis=axis, name=f"{inner}i2h_slice")
    h = F.SliceChannel(h2h, num_outputs=3, axis=axis, name=f"{inner}h2h_slice")
    reset = activate(F, plus(x[0], h[0], "plus0"), "sigmoid", name=f"{inner}r_act")
    keep = activate(F, plus(x[1], h[1], "plus1"), "sigmoid", name=f"{inner}z_act")
    total = plus(x[2], times(reset, h[2], "mul0"), "plus2")
    candidate = activate(F, total, activation, name=f"{inner}h_act")
    admit = F._internal._RMinusScalar(keep, scalar=1.0, name=_label(inner, "minus0", names_all))
    admitted, kept = times(admit, candidate, "mul1"), times(keep, hidden, "mul20")
    return F.elemwise_add(admitted, kept, name=f"{name}out")


def zoneout(F: Any, new: Any, old: Any, rate: float) -> Any:
    """`new`, of which in training each element stays `old` with the probability `rate`."""
    return F.where(F.Dropout(F.ones_like(new), p=rate), new, old) if rate else new


def _label(name: str, label: str, names_all: bool) -> str | None:
    return name + label if names_all else None
