"""One step of each kind of cell, from the projections of its input and of its hidden state.

`name` starts the names of a step's nodes, which are MXNet's. `axis` is that of the channels.
"""

from __future__ import annotations

from typing import Any


def activate(F: Any, x: Any, activation: Any, **kwargs: Any) -> Any:
    """`activation` is an `act_type` or a function."""
    if isinstance(activation, str):
        return F.Activation(x, act_type=activation, **kwargs)
    return activation(x, **kwargs)


def plain_step(F: Any, i2h: Any, h2h: Any, name: str, activation: Any = "tanh") -> Any:
    """The next hidden state."""
    return activate(F, i2h + h2h, activation, name=f"{name}out")


def lstm_step(
    F: Any,
    i2h: Any,
    h2h: Any,
    memory: Any,
    name: str,
    activation: Any = "tanh",
    gate_activation: Any = "sigmoid",
    axis: int = 1,
) -> tuple[Any, Any]:
    """The next hidden state and the next memory."""
    parts = F.SliceChannel(i2h + h2h, num_outputs=4, axis=axis, name=f"{name}slice")
    admit, keep, candidate, emit = (
        activate(F, parts[i], activation if gate == "c" else gate_activation, name=name + gate)
        for i, gate in enumerate("ifco")
    )
    memory = F.elemwise_add(keep * memory, admit * candidate, name=f"{name}state")
    return F.elemwise_mul(emit, activate(F, memory, activation), name=f"{name}out"), memory


def gru_step(
    F: Any,
    i2h: Any,
    h2h: Any,
    hidden: Any,
    name: str,
    activation: Any = "tanh",
    axis: int = 1,
    inner_name: str | None = None,  # starts the names of all nodes but the result
) -> Any:
    """The next hidden state. The reset gate scales the projection of `hidden`, bias included."""
    inner = name if inner_name is None else inner_name
    x = F.SliceChannel(i2h, num_outputs=3, axis=axis, name=f"{inner}i2h_slice")
    h = F.SliceChannel(h2h, num_outputs=3, axis=axis, name=f"{inner}h2h_slice")
    reset = activate(F, x[0] + h[0], "sigmoid", name=f"{inner}r_act")
    keep = activate(F, x[1] + h[1], "sigmoid", name=f"{inner}z_act")
    candidate = activate(F, x[2] + reset * h[2], activation, name=f"{inner}h_act")
    return F.elemwise_add((1.0 - keep) * candidate, keep * hidden, name=f"{name}out")


def zoneout(F: Any, new: Any, old: Any, rate: float) -> Any:
    """`new`, of which in training each element stays `old` with the probability `rate`."""
    return F.where(F.Dropout(F.ones_like(new), p=rate), new, old) if rate else new
