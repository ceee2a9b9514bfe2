"""A graph described for its user: the attributes of its nodes, and text for reading."""

from __future__ import annotations

from collections.abc import Sequence

from addback.executor.nodes.attributes import as_listed
from addback.executor.nodes.node import Entry, topological


def attributes_by_node(heads: Sequence[Entry]) -> dict[str, dict[str, str]]:
    found: dict[str, dict[str, str]] = {}
    for node in topological(heads):
        if node.attrs:
            found.setdefault(node.name, {}).update(as_listed(node.attrs))
    return found


def debug_text(heads: Sequence[Entry]) -> str:
    lines = ["Symbol Outputs:"]
    lines += [f"\toutput[{i}]={n.name}({k})" for i, (n, k) in enumerate(heads)]
    for node in topological(heads):
        if node.op is None:
            lines.append(f"Variable:{node.name}")
            continue
        lines += ["-" * 20, f"Op:{node.op.name}, Name={node.name}", "Inputs:"]
        lines += [f"\targ[{i}]={n.name}({k})" for i, (n, k) in enumerate(node.inputs)]
        if node.attrs:
            lines += ["Attrs:", *(f"\t{k}={text}" for k, text in sorted(node.attrs.items()))]
    return "\n".join(lines) + "\n"
