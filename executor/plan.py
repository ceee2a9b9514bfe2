"""A program in readable form."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from addback.core.arena import Arena
from addback.core.steps import Step
from addback.executor.compiler.pipeline import Lowered


class Plan:
    """Every step that an executor runs. It prints as a table.

    Each of `steps` has `node`, `op`, `kind` ("kernel", "reorder", "cast", "densify",
    "copy_back" or "add_back"), `library`, `reqs` and, for a NumPy fallback, `reason`.
    """

    def __init__(self, lowered: Lowered, saved: Arena, scratch: Sequence[Arena]) -> None:
        self.steps = [*lowered.forward, *lowered.backward]
        self.arena_bytes = saved.nbytes + max(arena.nbytes for arena in scratch)
        self._lowered, self._saved, self._scratch = lowered, saved, scratch

    def summary(self) -> str:
        """One line for each library, then the memory."""
        lines = []
        for library, count in Counter(step.library for step in self.steps).most_common():
            kinds = Counter(step.kind for step in self.steps if step.library == library)
            parts = ", ".join(f"{n} {kind}" for kind, n in kinds.most_common())
            lines.append(f"{library}: {count} steps ({parts})")
        if packed := sum(each.result.spec.nbytes for each in self._lowered.derivations):
            lines.append(f"packed weights: {packed / 2**20:.2f} MiB, rebuilt when they change")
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
    layout = spec.tag or (spec.is_sparse and spec.stype) or type(spec.layout).__name__.lower()
    return f"{'x'.join(map(str, spec.shape))} {layout}"
