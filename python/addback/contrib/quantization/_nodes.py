"""New nodes, as MXNet's graph files have them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from addback.contrib.quantization._selection import Chain, is_relu
from addback.executor.nodes.composition import variable_node
from addback.executor.nodes.node import Entry, Node
from addback.executor.nodes.partitions import operator_named
from addback.ops.definitions.linalg.dense import FullyConnected


def new_node(
    operator: str,
    name: str,
    attrs: Mapping[str, str],
    inputs: Sequence[Entry],
    subgraphs: Sequence[Sequence[Entry]] = (),
) -> Node:
    op = operator_named(operator).parse(attrs).holding(subgraphs)
    return Node(op, name, dict(attrs), tuple(inputs))


def chain_node(chain: Chain, name: str, attrs: Mapping[str, str], inputs: Sequence[Entry]) -> Node:
    """The quantized node that holds a chain, whose BatchNorm has gone into the parameters."""
    if isinstance(chain.layer.op, FullyConnected):
        operator, parts = "_sg_mkldnn_fully_connected", {"eltwise": chain.activation}
    else:
        operator = "_sg_mkldnn_conv"
        parts = {"act": chain.activation, "sum": chain.add, "postsum_act": chain.last_relu}
    flags = {"quantized": "true"} | {f"with_{key}": "true" for key, node in parts.items() if node}
    return new_node(operator, name, flags | dict(attrs), inputs, [[_subgraph(chain)]])


def _subgraph(chain: Chain) -> Entry:
    def stand_in(role: str) -> Entry:
        return Entry(variable_node(f"{chain.layer.name}_{role}0", {}))

    layer = chain.layer
    assert layer.op is not None
    attrs = layer.attrs | ({"no_bias": "False"} if chain.norm else {})
    roles = layer.op.inputs if chain.norm else layer.op.input_names()
    last = new_node(layer.op.name, layer.name, attrs, list(map(stand_in, roles)))
    for node in filter(None, (chain.activation, chain.add, chain.last_relu)):
        if node is chain.add:
            last = new_node("elemwise_add", node.name, {}, [Entry(last), stand_in("sum")])
        elif is_relu(node.op) or chain.ceiling:
            last = new_node("Activation", node.name, {"act_type": "relu"}, [Entry(last)])
        else:
            last = Node(node.op, node.name, dict(node.attrs), (Entry(last),))
    return Entry(last)
