"""Which nodes of a graph run on codes, and which of them become one quantized node."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from addback.contrib.quantization._options import Options
from addback.core.types import FLOAT32, Shape
from addback.executor.nodes.inference import infer_dtypes, infer_shapes, is_known
from addback.executor.nodes.node import Entry, Node, topological
from addback.ndarray.array import NDArray
from addback.ops.definitions.elementwise.activation import Nonlinearity
from addback.ops.definitions.elementwise.unary import Clip
from addback.ops.definitions.linalg.dense import FullyConnected
from addback.ops.definitions.nn.convolution import Convolution
from addback.ops.definitions.nn.normalization import BatchNorm
from addback.ops.definitions.nn.pooling import Pooling

# Operators without parameters that have a form on codes, besides ReLU.
CODED_FORMS = {
    "Pooling": "_contrib_quantized_pooling",
    "Flatten": "_contrib_quantized_flatten",
    "Concat": "_contrib_quantized_concat",
}


def is_relu(op: Any) -> bool:
    return (isinstance(op, Nonlinearity) and op.function == "relu") or op.name == "_npx_relu"


@dataclass
class Chain:
    """A layer with what follows it inside one quantized node, in this order."""

    layer: Node
    norm: Node | None = None
    activation: Node | None = None
    add: Node | None = None
    last_relu: Node | None = None
    addend: Entry | None = None

    @property
    def nodes(self) -> list[Node]:
        return [x for x in (self.layer, self.norm, self.activation, self.add, self.last_relu) if x]

    @property
    def operands(self) -> list[Entry]:
        """What it reads as codes."""
        return [self.layer.inputs[0], *([self.addend] if self.addend else [])]

    @property
    def ceiling(self) -> float | None:
        """That of a clip from 0. It becomes a ReLU, whose codes end there at the latest."""
        op = self.activation.op if self.activation else None
        return op.a_max if isinstance(op, Clip) else None


class Selection:
    """`chains` has each chain under its last node, and `carriers` are the other nodes on codes.

    `shapes` are those of the inputs, as far as they are known.
    """

    def __init__(
        self,
        heads: Sequence[Entry],
        stored: Mapping[str, NDArray],
        shapes: Mapping[str, Shape],
        options: Options,
        is_calibrated: bool,
    ) -> None:
        self.heads, self.nodes = heads, topological(heads)
        self._stored, self._is_calibrated = stored, is_calibrated
        self._excluded = options.nodes_excluded_by_name(self.nodes)
        self._excluded_classes = options.excluded_classes()
        given = {node.name: stored[node.name] for node in self.nodes if self._is_stored(node)}
        shapes = {name: x.shape for name, x in given.items()} | dict(shapes)
        self._shapes = infer_shapes(self.nodes, shapes, partial=True)
        self._dtypes = infer_dtypes(self.nodes, {n: x._spec.dtype for n, x in given.items()})
        self._readers: dict[Entry, list[Node | None]] = defaultdict(list)  # None: the caller
        for reader, entries in (None, heads), *((node, node.inputs) for node in self.nodes):
            for entry in entries:
                self._readers[entry].append(reader)

        self.chains: dict[Node, Chain] = {}
        self.chained: set[Node] = set()
        for node in filter(self._is_layer, self.nodes):
            chain = self._chain(node)
            if self._excluded.isdisjoint(chain.nodes):
                self.chains[chain.nodes[-1]] = chain
                self.chained.update(chain.nodes)
        self.carriers = self._carriers(options.mode == "full")
        operands = [x for chain in self.chains.values() for x in chain.operands]
        self.read_as_codes = {*operands, *(x for node in self.carriers for x in node.inputs)}
        self._inner = set(topological(self.read_as_codes))
        for end in [x for x, chain in self.chains.items() if chain.ceiling]:
            if end not in self._inner:  # it would need a range, which a last layer does not get
                chain = self.chains.pop(end)
                chain.activation = None
                self.chained.remove(end)
                self.chains[chain.nodes[-1]] = chain

    def is_read_as_floats(self, entry: Entry) -> bool:
        return any(x not in self.chained and x not in self.carriers for x in self._readers[entry])

    def needing_ranges(self) -> list[Entry]:
        """The values that get new codes. A carrier's range follows from those of its inputs.

        A convolution that leads to no other layer finds its range as it runs, so that no new
        input's logits are clipped.
        """
        results = {
            Entry(end)
            for end, chain in self.chains.items()
            if end in self._inner and isinstance(chain.layer.op, Convolution)
        }
        order = {node: position for position, node in enumerate(self.nodes)}
        found = (x for x in self.read_as_codes | results if x.node not in self.carriers)
        return sorted(found, key=lambda x: (order[x.node], x.output))

    # ---- Chains ----

    def _is_stored(self, node: Node) -> bool:
        return node.op is None and node.name in self._stored

    def _has_stored_parameters(self, node: Node) -> bool:
        arrays = (self._is_stored(x) and self._stored[x.name]._spec for x, _ in node.inputs[1:])
        return all(x and x.dtype == FLOAT32 and x.size and not x.is_sparse for x in arrays)

    def _is_allowed(self, node: Node) -> bool:
        is_excluded = type(node.op) in self._excluded_classes
        return not is_excluded and self._dtypes[Entry(node)] == FLOAT32

    def _is_layer(self, node: Node) -> bool:
        op = node.op
        is_planar = type(op) is Convolution and len(op.kernel) == 2 and op.layout in (None, "NCHW")
        return (
            (is_planar or type(op) is FullyConnected)
            and self._is_allowed(node)
            and self._has_stored_parameters(node)
            and node.inputs[0].node.attrs.get("__storage_type__", "0") == "0"
        )

    def _chain(self, layer: Node) -> Chain:
        chain = Chain(layer)

        def follower(fits: Callable[[Node], bool]) -> Node | None:
            node, *others = self._readers[Entry(chain.nodes[-1])]
            if node is None or others or node in self.chained:
                return None
            return node if self._is_allowed(node) and fits(node) else None

        if isinstance(layer.op, FullyConnected):
            chain.activation = follower(lambda node: is_relu(node.op))
            return chain
        chain.norm = follower(self._is_foldable)
        chain.activation = follower(self._is_activation)
        end = Entry(chain.nodes[-1])
        if not chain.ceiling and (add := follower(self._is_residual_add)):
            chain.add = add
            chain.last_relu = follower(lambda node: is_relu(node.op))
            # A sum that only float32 operators read, as in ResNet v2, is better left unrounded.
            if any(map(self._may_take_codes, self._readers[Entry(chain.nodes[-1])])):
                (chain.addend,) = (x for x in add.inputs if x != end)
            else:
                chain.add = chain.last_relu = None
        return chain

    def _is_foldable(self, node: Node) -> bool:
        op = node.op
        is_plain = type(op) is BatchNorm and op.axis in (1, -3) and not op.output_mean_var
        return is_plain and self._has_stored_parameters(node)

    def _is_activation(self, node: Node) -> bool:
        op: Any = node.op
        if isinstance(op, Clip):
            return self._is_calibrated and op.a_min == 0 < op.a_max < math.inf
        return is_relu(op) or (op.name == "LeakyReLU" and op.act_type == "leaky")

    def _is_residual_add(self, node: Node) -> bool:
        if not node.op or any(self._is_stored(x.node) for x in node.inputs):
            return False
        if node.op.name in ("broadcast_add", "_npi_add"):
            left, right = (self._shapes.get(x) for x in node.inputs)
            is_float = all(self._dtypes[x] == FLOAT32 for x in node.inputs)
            return is_float and is_known(left) and left == right
        return node.op.name == "elemwise_add"

    def _may_take_codes(self, node: Node | None) -> bool:
        return bool(node and node.op and (self._is_layer(node) or node.op.name in CODED_FORMS))

    # ---- Carriers ----

    def _carriers(self, takes_floats: bool) -> set[Node]:
        """Those that lead to a chain. Unless `takes_floats`, their inputs must be codes already."""
        able: list[Node] = []
        coded = set(self.chains)
        for node in filter(self._can_carry, self.nodes):
            # Codes from before a ReLU would spend half of their range on what it drops.
            if all(x.node in coded for x in node.inputs) or (takes_floats and not is_relu(node.op)):
                able.append(node)
                coded.add(node)
        wanted = {x.node for chain in self.chains.values() for x in chain.operands}
        for node in reversed(able):
            if node in wanted:
                wanted.update(x.node for x in node.inputs)
        return wanted.intersection(able)

    def _can_carry(self, node: Node) -> bool:
        op = node.op
        if op is None or node in self.chained or node in self._excluded:
            return False
        if isinstance(op, Pooling):
            # Averages span a small part of their inputs' range, so they get one of their own.
            is_able = op.pool_type == "max" and len(op.kernel) == 2 and op.layout in (None, "NCHW")
            return is_able and self._is_allowed(node)
        return (op.name in CODED_FORMS or is_relu(op)) and self._is_allowed(node)
