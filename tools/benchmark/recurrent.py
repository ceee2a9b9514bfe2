"""How the parameters of an LSTM lie in the one vector that the RNN operator takes."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any


def lstm_layers(
    flat: Any, layers: int, units: int, split: Callable[[Any, list[int]], Any]
) -> list[list[Any]]:
    """Each layer's weights for its input and for its state, and then the two biases.

    `split` cuts a vector into parts of the given sizes.
    """
    gates = 4 * units
    features = len(flat) // gates - (2 * layers - 1) * units - 2 * layers
    shapes: list[tuple[int, ...]] = [(gates, features), *[(gates, units)] * (2 * layers - 1)]
    shapes += [(gates,)] * (2 * layers)
    cut = split(flat, [math.prod(shape) for shape in shapes])
    parts = [part.reshape(shape) for part, shape in zip(cut, shapes)]
    weights, biases = parts[: 2 * layers], parts[2 * layers :]
    return [[*weights[i : i + 2], *biases[i : i + 2]] for i in range(0, 2 * layers, 2)]
