"""Telling a graph's parameters and labels from its data, which graph files do not mark."""

from __future__ import annotations

from collections.abc import Sequence

from addback.executor.nodes.node import Entry, Node

_LEARNED = ("weight", "bias", "gamma", "beta", "parameters")
_STATISTICS = ("moving_mean", "moving_var", "running_mean", "running_var")
_RANGES = ("_quantize_min", "_quantize_max")  # of parameters that are stored as int8


def parameter_names(nodes: Sequence[Node]) -> set[str]:
    """The variables that training sets, judged by their names and by the inputs that they feed."""
    endings = _LEARNED + _STATISTICS
    found = set()
    for node in nodes:
        if node.op is None:
            # Gluon exports every parameter, and no input, with these two.
            is_exported = {"__lr_mult__", "__shape__"} <= node.attrs.keys()
            if is_exported or node.name.endswith(endings + _RANGES):
                found.add(node.name)
            continue
        for role, (source, _) in zip(node.op.input_names(), node.inputs):
            if source.op is None and (role in endings or role in node.op.auxiliary):
                found.add(source.name)
    return found


def forward_inputs(node: Node) -> tuple[Entry, ...]:
    """The inputs that decide a node's result: `SoftmaxOutput` and its kin ignore their label."""
    is_output_layer = node.op is not None and node.op.name.endswith("Output")
    return node.inputs[:1] if is_output_layer else node.inputs


def label_names(nodes: Sequence[Node], heads: Sequence[Entry]) -> set[str]:
    """The variables that only gradients depend on. `nodes` are in topological order."""
    read = {head.node for head in heads}
    for node in reversed(nodes):
        if node in read:
            read.update(entry.node for entry in forward_inputs(node))
    return {n.name for n in nodes if n.op is None} - {n.name for n in read if n.op is None}
