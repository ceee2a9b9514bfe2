"""A symbol, with the role of each of its variables."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from addback._support import graph_roles
from addback.core.errors import MXNetError, blame
from addback.executor.blueprint import NODE_BYTES
from addback.executor.nodes.node import topological
from addback.executor.nodes.propagation import check_names
from addback.executor.symbol.symbol import Symbol


class Network:
    """Every argument that is no data, label or state is a parameter."""

    def __init__(
        self, symbol: Symbol, data_names: Any, label_names: Any, state_names: Any, key: Any = None
    ) -> None:
        if not isinstance(symbol, Symbol):
            raise MXNetError(f"symbol is a {type(symbol).__name__}, expected a Symbol")
        self.symbol, self.key = symbol, key  # that of its bucket
        nodes = topological(symbol._heads)
        self.arg_names = symbol.list_arguments()
        self.aux_names = symbol.list_auxiliary_states()
        self.output_names = symbol.list_outputs()
        self.data_names = listed_names(data_names, "data_names", self.arg_names)
        self.state_names = listed_names(state_names, "state_names", self.arg_names)
        # A label that the symbol lacks may still be meant for the metric.
        self.label_names = listed_names(label_names, "label_names")
        # What a loss reads as its label is no parameter, even under label_names=None.
        targets = graph_roles.label_names(nodes, symbol._heads)
        labels = {*self.label_names, *(name for name in targets if name.endswith("label"))}
        inputs = {*self.data_names, *self.state_names}
        self.label_arguments = [n for n in self.arg_names if n in labels and n not in inputs]
        self.param_names = [n for n in self.arg_names if n not in labels and n not in inputs]
        self._node_count = len(nodes)

    def nbytes(self) -> int:
        """About how much memory it holds, in its symbol and in a blueprint of that."""
        return 3 * NODE_BYTES * self._node_count


def listed_names(names: Any, what: str, arguments: Sequence[str] | None = None) -> list[str]:
    """`names` as a list. Each must be among `arguments`, if those are given."""
    if isinstance(names, str):
        raise MXNetError(f"{what} is the string {names!r}, expected a list of names")
    listed = list(names or ())
    if arguments is not None:
        with blame(what):
            check_names(listed, arguments, "argument")
    return listed
