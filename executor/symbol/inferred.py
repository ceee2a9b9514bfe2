"""The results of inference, in the form in which `Symbol`'s methods return them."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

from addback.core import settings
from addback.core.types import Shape
from addback.executor.nodes.inference import given_shapes, infer_dtypes, infer_shapes, is_known
from addback.executor.nodes.node import Entry, Node, topological, variable_names
from addback.executor.nodes.propagation import listing
from addback.ops.operator import UNKNOWN

T = TypeVar("T")
# For the arguments, the outputs and the auxiliary states.
Inferred: TypeAlias = tuple[list[T], list[T], list[T]]
Undecided: TypeAlias = tuple[None, None, None]


def inferred_shapes(
    heads: Sequence[Entry], given: Mapping[str, Any]
) -> Inferred[Shape | None] | Undecided:
    nodes = topological(heads)
    found = infer_shapes(nodes, given_shapes(given), partial=True)
    sources = (node for node in nodes if not node.inputs)
    if unknown := {node.name: None for node in sources if not is_known(found.get(Entry(node)))}:
        return _undecided("shape", unknown)
    return _grouped(heads, nodes, found, None)


def partial_shapes(heads: Sequence[Entry], given: Mapping[str, Any]) -> Inferred[Shape | None]:
    nodes = topological(heads)
    found = infer_shapes(nodes, given_shapes(given), partial=True)
    if settings.current.settings.np_shape:
        return _grouped(heads, nodes, found, None)
    zeroed = {e: tuple(0 if n == UNKNOWN else n for n in shape) for e, shape in found.items()}
    return _grouped(heads, nodes, zeroed, ())


def inferred_types(
    heads: Sequence[Entry], given: Mapping[str, Any]
) -> Inferred[type | None] | Undecided:
    arguments, _, states = partial_types(heads, given)
    if arguments and not any(arguments + states):
        return _undecided("type", variable_names(topological(heads))[0])
    return _types(heads, given, partial=False)


def partial_types(heads: Sequence[Entry], given: Mapping[str, Any]) -> Inferred[type | None]:
    return _types(heads, given, partial=True)


def _types(
    heads: Sequence[Entry], given: Mapping[str, Any], partial: bool
) -> Inferred[type | None]:
    nodes = topological(heads)
    found = {entry: dtype.type for entry, dtype in infer_dtypes(nodes, given, partial).items()}
    return _grouped(heads, nodes, found, None)


def _undecided(what: str, names: Iterable[str]) -> Undecided:
    # Level 4 is the user's line, above this function, its caller and Symbol's method.
    warnings.warn(f"Cannot decide {what} for {listing(names)}", stacklevel=4)
    return None, None, None


def _grouped(
    heads: Sequence[Entry], nodes: Sequence[Node], found: Mapping[Entry, T], unknown: T | None
) -> Inferred[T | None]:
    variables = {node.name: Entry(node) for node in nodes if node.op is None}
    arguments, states = variable_names(nodes)
    return (
        [found.get(variables[name], unknown) for name in arguments],
        [found.get(head, unknown) for head in heads],
        [found.get(variables[name], unknown) for name in states],
    )
