"""The parameters of quantized layers: folded with BatchNorm, rounded, and stored as codes."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from addback.contrib.quantization._nodes import new_node
from addback.contrib.quantization._selection import Chain
from addback.core.errors import MXNetError, blame
from addback.core.types import DTYPES, FLOAT32, Array
from addback.executor.nodes.composition import variable_node
from addback.executor.nodes.node import Entry, Node, label
from addback.ndarray.array import NDArray
from addback.ndarray.creation import array
from addback.ops.attributes import to_text
from addback.ops.definitions.quantized.codes import INT8, LEVELS
from addback.ops.definitions.quantized.integer import is_depthwise
from addback.ops.definitions.quantized.rounding import rounded_weights, weight_steps

_ZEROS = '["zero", {}]'


def declaring(values: NDArray) -> dict[str, str]:
    """The attributes with which a variable needs no hint when it is bound or loaded."""
    return {"__shape__": to_text(values.shape), "__dtype__": str(DTYPES.index(values._spec.dtype))}


class Parameters:
    """Makes variables, whose values it adds to `arrays`. Layers that shared theirs still do."""

    def __init__(self, stored: Mapping[str, NDArray], taken: Collection[str]) -> None:
        self.arrays = dict(stored)
        self._taken = {*taken, *stored}
        self._made: dict[Any, list[Entry]] = {}

    def by_filter(self, chain: Chain) -> list[Entry]:
        """A float32 weight that is computed from codes and their steps, and the bias if any."""
        layer, norm = chain.layer, chain.norm
        names = [x.node.name for x in layer.inputs[1:]]
        op: Any = layer.op
        key = *names, norm, getattr(op, "num_group", 1)
        if key not in self._made:
            weight, *bias = self._folded(chain)
            if is_depthwise(op, (1, weight.shape[1] * key[-1])):
                entry = self._variable(f"{names[0]}_folded", weight)
            else:
                entry = self._decoding(names[0], weight)
            self._made[key] = [entry, *(self._variable(f"{names[0]}_offsets", x) for x in bias)]
        return self._made[key]

    def by_tensor(self, layer: Node) -> list[list[Entry]]:
        """For the weight and the bias: codes with one step, and the two ends of their range."""
        for name, values in self._values(layer).items():
            if name not in self._made:
                limit = abs(values).max(keepdims=True).reshape(1)
                codes = rounded_weights(values, np.repeat(limit / LEVELS[INT8], len(values)))
                parts = {"codes": codes, "min": -limit, "max": limit}
                self._made[name] = [self._variable(f"{name}_{k}", x) for k, x in parts.items()]
        return [self._made[x.node.name] for x in layer.inputs[1:]]

    def _values(self, node: Node) -> dict[str, Array]:
        found = {x.node.name: self.arrays[x.node.name].asnumpy() for x in node.inputs[1:]}
        for name, values in found.items():
            if not np.isfinite(values).all():
                raise MXNetError(f"parameter {name!r} holds NaN or an infinity")
        return found

    def _in_order(self, node: Node) -> list[Array]:
        found = self._values(node)
        return [found[x.node.name] for x in node.inputs[1:]]

    def _folded(self, chain: Chain) -> list[Array]:
        if not chain.norm:
            return self._in_order(chain.layer)
        weight, *bias = self._in_order(chain.layer)
        gamma, beta, mean, var = (x.astype(np.float64) for x in self._in_order(chain.norm))
        op: Any = chain.norm.op
        if (var + op.eps <= 0).any():
            raise MXNetError(f"{label(chain.norm)}: a moving variance plus eps is not positive")
        factor = (1 if op.fix_gamma else gamma) / np.sqrt(var + op.eps)
        offsets = (sum(bias) - mean) * factor + beta
        return [weight * factor.astype(FLOAT32).reshape(-1, 1, 1, 1), offsets.astype(FLOAT32)]

    def _decoding(self, name: str, weight: Array) -> Entry:
        with blame(f"parameter {name!r}"):
            steps = weight_steps(weight)
        codes = self._variable(f"{name}_codes", rounded_weights(weight, steps))
        column = self._variable(f"{name}_steps", steps.reshape(-1, *[1] * (weight.ndim - 1)))
        whole = new_node("Cast", f"{codes.node.name}_cast", {"dtype": "float32"}, [codes])
        return Entry(
            new_node("broadcast_mul", f"{codes.node.name}_decoded", {}, [Entry(whole), column])
        )

    def _variable(self, name: str, values: Array) -> Entry:
        unique, number = name, 0
        while unique in self._taken:
            number += 1
            unique = f"{name}{number}"
        self._taken.add(unique)
        self.arrays[unique] = array(values, dtype=values.dtype)
        # Benchmarks call `init_params`, and no initializer has a rule for these names.
        return Entry(variable_node(unique, declaring(self.arrays[unique]) | {"__init__": _ZEROS}))
