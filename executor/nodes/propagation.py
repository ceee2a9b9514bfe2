"""The worklist that spreads shapes, or dtypes, through a graph in both directions."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Sequence
from typing import Generic, TypeVar

from addback.core.errors import BadValue, blame
from addback.executor.nodes.node import Entry, Node, label
from addback.ops.operator import Op

T = TypeVar("T")


class Propagation(Generic[T]):
    """Visits each node in order, and an unfinished one again whenever a neighbour changes."""

    def __init__(self, nodes: Sequence[Node], given: Iterable[str]) -> None:
        self.variables: dict[str, Entry] = {}  # the entry that stands for all of one name
        self._same: dict[Entry, Entry] = {}
        self._values: dict[Entry, T] = {}
        self._readers: dict[Entry, list[Node]] = {}
        self._unfinished = {node for node in nodes if node.op}
        self._nodes = nodes
        self._queue = deque(node for node in nodes if node.op)
        self._queued = set(self._queue)
        for node in nodes:
            if node.op is None:
                self._same[Entry(node)] = self.variables.setdefault(node.name, Entry(node))
            for entry in node.inputs:
                self._readers.setdefault(self._same.get(entry, entry), []).append(node)
        check_names(given, self.variables, "input")

    def visit(self, node: Node, op: Op) -> bool:
        """Record what follows at this node. True once all its values are known and checked."""
        raise NotImplementedError

    def get(self, entry: Entry) -> T | None:
        return self._values.get(self._same.get(entry, entry))

    def put(self, entry: Entry, value: T) -> None:
        entry = self._same.get(entry, entry)
        self._values[entry] = value
        for node in (entry.node, *self._readers.get(entry, ())):
            if node in self._unfinished and node not in self._queued:
                self._queued.add(node)
                self._queue.append(node)

    def settle(self) -> None:
        while self._queue:
            node = self._queue.popleft()
            self._queued.remove(node)
            if node.op and node in self._unfinished:
                with blame(label(node)):
                    if self.visit(node, node.op):
                        self._unfinished.remove(node)

    def revisit(self) -> None:
        """Settle again, from every unfinished node."""
        self._queue.extend(node for node in self._nodes if node in self._unfinished)
        self._queued.update(self._queue)
        self.settle()

    def found(self) -> dict[Entry, T]:
        values = self._values
        return values | {e: values[first] for e, first in self._same.items() if first in values}


def check_names(names: Iterable[str], known: Iterable[str], what: str) -> None:
    """Refuse a name that the graph does not have."""
    known = dict.fromkeys(known)
    if strays := [name for name in names if name not in known]:
        raise BadValue(f"no {what} is named {listing(strays)}; there are: {listing(known)}")


def listing(names: Iterable[str], limit: int = 12) -> str:
    """Names for an error message."""
    quoted = [repr(name) for name in names]
    more = f" and {len(quoted) - limit} more" if len(quoted) > limit else ""
    return ", ".join(quoted[:limit]) + more or "none"
