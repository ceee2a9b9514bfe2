"""What the caller chooses, and the nodes that this keeps in float32."""

from __future__ import annotations

import re
import warnings
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from addback.core.errors import BadValue, check_choice
from addback.executor.nodes.node import Node
from addback.executor.nodes.partitions import operator_named
from addback.executor.nodes.propagation import listing
from addback.ops.definitions.linalg.dense import FullyConnected
from addback.ops.definitions.nn.convolution import Convolution
from addback.ops.definitions.quantized.partitions import QUANTIZED_PARTITIONS
from addback.ops.registry import exists

# MXNet names the nodes that it gathers after what they hold, and numbers each kind in graph order.
_GATHERED = {
    Convolution: r"sg_mkldnn_conv(?:_bn|_add|_act|_relu)*_([0-9]+)",
    FullyConnected: r"sg_mkldnn_fully_connected(?:_eltwise|_relu)?_([0-9]+)",
}


def as_names(argument: str, value: Any) -> tuple[str, ...]:
    """A list of names, one name or None, as a tuple."""
    names = () if value is None else [value] if isinstance(value, str) else value
    if not isinstance(names, Collection) or not all(isinstance(name, str) for name in names):
        raise BadValue(f"{argument} is {value!r}, expected a list of names")
    return tuple(names)


@dataclass(frozen=True)
class Options:
    dtype: str = "auto"
    mode: str = "smart"
    granularity: str = "channel-wise"
    excluded_names: Sequence[str] = ()
    excluded_matches: Sequence[str] = ()
    excluded_operators: Sequence[str] = ()
    logger: Any = None
    # Whether inputs of int8 or uint8 are the numbers themselves. Otherwise they are taken as codes.
    converts_inputs: bool = False

    def __post_init__(self) -> None:
        check_choice("quantized_dtype", self.dtype, ("auto", "int8", "uint8"))
        check_choice("quantize_mode", self.mode, ("smart", "full"))
        check_choice("quantize_granularity", self.granularity, ("tensor-wise", "channel-wise"))
        known = QUANTIZED_PARTITIONS
        if strays := [x for x in self.excluded_operators if x not in known and not exists(x)]:
            raise BadValue(f"cannot exclude {listing(strays)}: there is no such operator")

    def inform(self, message: str) -> None:
        if self.logger:
            self.logger.info(message)

    def warn(self, message: str) -> None:
        if self.logger:
            self.logger.warning(message)
        else:
            warnings.warn(message, stacklevel=2)

    def nodes_excluded_by_name(self, nodes: Sequence[Node]) -> set[Node]:
        found = {name: nodes_named(name, nodes) for name in self.excluded_names}
        found |= {x: [n for n in nodes if n.op and x in n.name] for x in self.excluded_matches}
        # No error, since scripts pass one list for several networks.
        if strays := [name for name, named in found.items() if not named]:
            self.warn(f"cannot exclude {listing(strays)}: no layer has such a name")
        return {node for named in found.values() for node in named}

    def excluded_classes(self) -> set[type]:
        classes = map(operator_named, self.excluded_operators)
        return {getattr(cls, "first", cls) for cls in classes}


def nodes_named(name: str, nodes: Sequence[Node]) -> list[Node]:
    """The operators of that name, or the layer that `get_backend_symbol` names so in MXNet."""
    if named := [node for node in nodes if node.op and node.name == name]:
        return named
    for layer, pattern in _GATHERED.items():
        if match := re.fullmatch(pattern, name):
            return [node for node in nodes if type(node.op) is layer][int(match[1]) :][:1]
    return []
