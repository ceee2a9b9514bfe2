"""Telling an input that a checkpoint rightly lacks, such as a start state, from a lost weight."""

from __future__ import annotations

import logging
import re
from collections.abc import Sequence

from addback._formats.parameter_files import Params
from addback._support import graph_roles
from addback.core.errors import MXNetError
from addback.executor.nodes.inference import infer_shapes, is_known
from addback.executor.nodes.node import Entry, Node, topological
from addback.executor.nodes.propagation import listing
from addback.io import DataDesc
from addback.module.network import Network

_NAMED_AS_INPUT = re.compile(r"(begin_state|init_[hc]|label)(_?\d+)?$")


def with_unsaved_inputs(
    saved: Params, network: Network, data: Sequence[DataDesc], zeros: Params
) -> Params:
    """`saved`, with `zeros` for the labels and start states that nobody has named as such."""
    if not (missing := set(network.param_names) - saved.keys()):
        return saved
    nodes = topological(network.symbol._heads)
    inputs = graph_roles.label_names(nodes, network.symbol._heads) | _recurrent_states(nodes)
    inputs |= {*filter(_NAMED_AS_INPUT.search, missing), *_batched(nodes, data, zeros)}
    if unsaved := sorted(missing & inputs - graph_roles.parameter_names(nodes)):
        logging.warning(
            "The checkpoint lacks the input %s, which starts as zeros", listing(unsaved)
        )
    return saved | {name: zeros[name] for name in unsaved}


def _recurrent_states(nodes: Sequence[Node]) -> set[str]:
    return {
        entry.node.name
        for node in nodes
        if node.op is not None
        for role, entry in zip(node.op.input_names(), node.inputs)
        if role in ("state", "state_cell")
    }


def _batched(nodes: Sequence[Node], data: Sequence[DataDesc], bound: Params) -> set[str]:
    """The variables whose shapes follow the batch size, as no weight's does."""
    doubled = {}
    for desc in data:
        axis = DataDesc.get_batch_axis(desc.layout)
        doubled[desc.name] = tuple(2 * n if i == axis else n for i, n in enumerate(desc.shape))
    try:
        shapes = infer_shapes(nodes, doubled, partial=True)
    except MXNetError:  # the graph takes one batch size alone
        return set()
    found = {n.name: shapes.get(Entry(n)) for n in nodes if n.op is None and n.name in bound}
    return {name for name, shape in found.items() if is_known(shape) and shape != bound[name].shape}
