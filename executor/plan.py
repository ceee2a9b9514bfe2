"""A program in readable form."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from addback.core.arena import Arena
from addback.core.steps import Step


class Plan:
    """Every step that an executor runs. It prints as a table.

    Each of `steps` has `node`, `op`, `kind` ("kernel", "reorder", "cast", "copy_back" or
    "add_back"), `library`, `reqs` and, for a NumPy fallback, `reason`.
    """

    def __init__(self, forward: Sequence[Step], backward: Sequence[Step], arena: Arena) -> None:
        self.steps = [*forward, *backward]
        self.arena_bytes = arena.nbytes
        self._forward_count, self._arena = len(forward), arena

    def summary(self) -> str:
        """One line for each library, and one for the memory."""
        lines = []
        for library, count in Counter(step.library for step in self.steps).most_common():
            kinds = Counter(step.kind for step in self.steps if step.library == library)
            parts = ", ".join(f"{n} {kind}" for kind, n in kinds.most_common())
            lines.append(f"{library}: {count} steps ({parts})")
        return "\n".join([*lines, f"arena: {self.arena_bytes / 2**20:.2f} MiB"])

    def __repr__(self) -> str:
        rows = [("#", "node", "operator", "kind", "library", "requests", "result", "note")]
        for number, step in enumerate(self.steps):
            reqs = " ".join(req.name for req in step.reqs)
            names = str(number), step.node, step.op, step.kind, step.library
            rows.append((*names, reqs, describe_result(step), step.reason or step.detail))
        return f"{table(rows)}\n{self.summary()}"


def table(rows: Sequence[Sequence[str]]) -> str:
    """Aligned columns. Names come from files, so control characters are shown escaped."""
    cells = [[text if text.isprintable() else repr(text) for text in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def describe_result(step: Step) -> str:
    if not step.writes:
        return ""
    spec = step.writes[0].spec
    layout = spec.tag or type(spec.layout).__name__.lower()
    return f"{'x'.join(map(str, spec.shape))} {layout}"
