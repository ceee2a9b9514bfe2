"""The half of Symbol that looks at its graph: outputs, names, attributes, inference and files."""

from __future__ import annotations

import operator
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Self, SupportsIndex, TypeAlias, TypeVar

from addback.core import settings
from addback.core.errors import BadIndex, BadValue, MXNetError
from addback.core.files import FilePath, atomic_write
from addback.core.types import Shape
from addback.executor.nodes.attributes import as_listed, stored_name
from addback.executor.nodes.composition import set_attributes
from addback.executor.nodes.graph_json import read_graph, write_graph
from addback.executor.nodes.inference import given_shapes, infer_dtypes, infer_shapes, is_known
from addback.executor.nodes.node import (
    Entry,
    Node,
    output_entries,
    output_names,
    topological,
    variable_names,
)
from addback.executor.nodes.propagation import listing
from addback.executor.symbol.scopes import checked_attributes
from addback.ops.operator import UNKNOWN

T = TypeVar("T")
# For the arguments, the outputs and the auxiliary states.
Inferred: TypeAlias = tuple[list[T], list[T], list[T]]
Undecided: TypeAlias = tuple[None, None, None]


class SymbolGraph:
    """Some outputs of a graph."""

    def __init__(self, heads: Iterable[Entry]) -> None:
        self._heads = tuple(heads)

    # ---- Outputs ----

    @property
    def name(self) -> str | None:
        """The name of the node that gives the outputs; None for a group of several nodes."""
        node = self._node()
        return node.name if node else None

    def _node(self) -> Node | None:
        nodes = {head.node for head in self._heads}
        return nodes.pop() if len(nodes) == 1 else None

    def __repr__(self) -> str:
        if self.name is not None:
            return f"<Symbol {self.name}>"
        return f"<Symbol group [{', '.join(head.node.name for head in self._heads)}]>"

    def __len__(self) -> int:
        return len(self._heads)

    def __iter__(self) -> Iterator[Self]:
        return (type(self)([head]) for head in self._heads)

    def __getitem__(self, index: SupportsIndex | str | slice) -> Self:
        """Outputs by position, by slice, or by their name in `list_outputs()`."""
        if isinstance(index, slice):
            if not self._heads[index]:
                raise BadIndex(f"{index} selects none of {len(self)} outputs")
            return type(self)(self._heads[index])
        if isinstance(index, str):
            names = self.list_outputs()
            if (count := names.count(index)) != 1:
                raise BadValue(f"{count} outputs are named {index!r} among {listing(names)}")
            index = names.index(index)
        if not -len(self) <= operator.index(index) < len(self):
            raise BadIndex(f"there is no output {index} among {len(self)}")
        return type(self)([self._heads[index]])

    def list_outputs(self) -> list[str]:
        return output_names(self._heads)

    def list_arguments(self) -> list[str]:
        """The names of the variables, data and parameters alike, but for auxiliary states."""
        return variable_names(topological(self._heads))[0]

    def list_auxiliary_states(self) -> list[str]:
        """The names of the variables that operators update, such as moving statistics."""
        return variable_names(topological(self._heads))[1]

    def list_inputs(self) -> list[str]:
        """The names of all variables."""
        return list(_variables(topological(self._heads)))

    def get_internals(self) -> Self:
        """A group of every variable and every output in the graph."""
        return type(self)(e for node in topological(self._heads) for e in output_entries(node))

    def get_children(self) -> Self | None:
        """A group of the inputs of the nodes that give the outputs; None if they have none."""
        nodes = dict.fromkeys(head.node for head in self._heads)
        children = [entry for node in nodes for entry in node.inputs]
        return type(self)(children) if children else None

    # ---- Attributes ----

    def attr(self, key: str) -> str | None:
        """An attribute of this symbol's node, or None."""
        node = self._node()
        return node.attrs.get(stored_name(key)) if node else None

    def list_attr(self, recursive: bool = False) -> dict[str, str]:
        """The attributes of this symbol's node."""
        if recursive:
            raise MXNetError("list_attr(recursive=True) is not supported; use attr_dict()")
        node = self._node()
        return as_listed(node.attrs) if node else {}

    def attr_dict(self) -> dict[str, dict[str, str]]:
        """The attributes of every node that has some, by the node's name."""
        found: dict[str, dict[str, str]] = {}
        for node in topological(self._heads):
            if node.attrs:
                found.setdefault(node.name, {}).update(as_listed(node.attrs))
        return found

    def _set_attr(self, **kwargs: str) -> None:
        node = self._node()
        if node is None:
            raise MXNetError("a group has no attributes of its own")
        set_attributes(node, checked_attributes(kwargs))

    # ---- Inference ----

    def infer_shape(self, /, *args: Any, **kwargs: Any) -> Inferred[Shape | None] | Undecided:
        """The shapes of the arguments, the outputs and the auxiliary states.

        Give known shapes by name, or in the order of `list_arguments()`. If they do not
        decide the rest, this warns and returns `(None, None, None)`.
        """
        nodes = topological(self._heads)
        shapes = infer_shapes(nodes, given_shapes(self._by_name(args, kwargs)), partial=True)
        sources = (node for node in nodes if not node.inputs)
        if unknown := {
            node.name: None for node in sources if not is_known(shapes.get(Entry(node)))
        }:
            warnings.warn(f"Cannot decide shape for {listing(unknown)}", stacklevel=2)
            return None, None, None
        return self._grouped(nodes, shapes, None)

    def infer_shape_partial(self, /, *args: Any, **kwargs: Any) -> Inferred[Shape | None]:
        """Like `infer_shape`, with `()` for an unknown shape and 0 for an unknown size.

        In NumPy shape mode these are None and -1.
        """
        nodes = topological(self._heads)
        shapes = infer_shapes(nodes, given_shapes(self._by_name(args, kwargs)), partial=True)
        if settings.current.settings.np_shape:
            return self._grouped(nodes, shapes, None)
        zeroed = {e: tuple(0 if n == UNKNOWN else n for n in shape) for e, shape in shapes.items()}
        return self._grouped(nodes, zeroed, ())

    def infer_type(self, /, *args: Any, **kwargs: Any) -> Inferred[type | None] | Undecided:
        """The NumPy types of the arguments, the outputs and the auxiliary states.

        Give known ones by name, or in the order of `list_arguments()`; what they leave open is
        float32. If no variable's type is known, this warns and returns `(None, None, None)`.
        """
        arguments, _, states = self.infer_type_partial(*args, **kwargs)
        if arguments and not any(arguments + states):
            warnings.warn(f"Cannot decide type for {listing(self.list_arguments())}", stacklevel=2)
            return None, None, None
        return self._types(self._by_name(args, kwargs), partial=False)

    def infer_type_partial(self, /, *args: Any, **kwargs: Any) -> Inferred[type | None]:
        """Like `infer_type`, with None for each type that the given ones leave open."""
        return self._types(self._by_name(args, kwargs), partial=True)

    def _types(self, given: Mapping[str, Any], partial: bool) -> Inferred[type | None]:
        nodes = topological(self._heads)
        dtypes = infer_dtypes(nodes, given, partial)
        return self._grouped(nodes, {entry: dtype.type for entry, dtype in dtypes.items()}, None)

    def _by_name(self, args: Sequence[T | None], kwargs: Mapping[str, T | None]) -> dict[str, T]:
        if args and kwargs:
            raise BadValue("give the arguments either by position or by name, not both")
        names = self.list_arguments() if args else []
        if len(args) > len(names):
            raise MXNetError(f"got {len(args)} values for the arguments {listing(names)}")
        named = kwargs or dict(zip(names, args))
        return {name: value for name, value in named.items() if value is not None}

    def _grouped(
        self, nodes: Sequence[Node], found: Mapping[Entry, T], unknown: T | None
    ) -> Inferred[T | None]:
        variables = _variables(nodes)
        arguments, states = variable_names(nodes)
        return (
            [found.get(variables[name], unknown) for name in arguments],
            [found.get(head, unknown) for head in self._heads],
            [found.get(variables[name], unknown) for name in states],
        )

    # ---- Text and files ----

    def tojson(self, remove_amp_cast: bool = True) -> str:
        """The graph as JSON that MXNet loads too. No graph here has AMP casts to remove."""
        return write_graph(self._heads)

    def save(self, fname: FilePath, remove_amp_cast: bool = True) -> None:
        """Write `tojson()` to a file. A failure leaves an existing file as it was."""
        with atomic_write(fname) as file:
            file.write(self.tojson(remove_amp_cast).encode())

    @classmethod
    def _from_json(cls, content: bytes) -> Self:
        return cls(read_graph(content))

    def __reduce__(self) -> tuple[Any, ...]:
        # Pickling or copying the nodes themselves would recurse on the graph's depth.
        return self._from_json, (self.tojson().encode(),)

    def debug_str(self) -> str:
        """The nodes in order, with their inputs and attributes, for reading."""
        lines = ["Symbol Outputs:"]
        lines += [f"\toutput[{i}]={n.name}({k})" for i, (n, k) in enumerate(self._heads)]
        for node in topological(self._heads):
            if node.op is None:
                lines.append(f"Variable:{node.name}")
                continue
            lines += ["-" * 20, f"Op:{node.op.name}, Name={node.name}", "Inputs:"]
            lines += [f"\targ[{i}]={n.name}({k})" for i, (n, k) in enumerate(node.inputs)]
            if node.attrs:
                lines += ["Attrs:", *(f"\t{k}={text}" for k, text in sorted(node.attrs.items()))]
        return "\n".join(lines) + "\n"


def _variables(nodes: Iterable[Node]) -> dict[str, Entry]:
    return {node.name: Entry(node) for node in nodes if node.op is None}
