"""Hard swish. Graphs spell it out in four operators, of which the executor's fusion makes this."""

from __future__ import annotations

from typing import Any

import numpy as np

from addback.core.types import Array
from addback.ops import formula as f
from addback.ops.definitions.elementwise.unary import Unary


class HardSwish(Unary):
    """y = x * clip(x + 3, 0, 6) / 6."""

    name = "hard_swish"

    def reference(self, data: Array) -> Any:
        return data * (np.clip(data + 3, 0, 6) / 6)

    def backward(self, grad: Array, data: Array) -> Any:
        gate = np.clip(data + 3, 0, 6)
        return grad * (gate / 6) + np.where(gate == data + 3, grad * data / 6, 0)

    def formula(self, data: f.Term) -> f.Term:
        return data * (f.clamp(data + 3, 0, 6) * (1 / 6))

    def backward_formula(self, grad: f.Term, data: f.Term) -> f.Term:
        shifted = data + 3
        gate = f.clamp(shifted, 0, 6)
        return grad * (gate * (1 / 6)) + f.select(f.equal(gate, shifted), grad * data * (1 / 6), 0)
