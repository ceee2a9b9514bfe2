"""The producers of a Concat write into their part of its result, where their kernels can."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

from addback.core.steps import Buffer, Tensor
from addback.core.types import FLOAT32
from addback.executor.compiler.graph import Task, Value
from addback.ops.lowering.layouts import channels_last


class Joins:
    """A join is a task whose operator has `places`. Its own result may be part of another."""

    def __init__(self, tasks: Sequence[Task], reads: Counter[Value]) -> None:
        # A result that is only stored or added goes straight to where it belongs.
        placed = {
            x for task in tasks if task.store or task.merges for x in task.inputs if reads[x] == 1
        }
        self._join_of: dict[Value, Task] = {}
        for task in tasks:
            is_join = hasattr(task.op, "places") and task.library is None
            if is_join and task.outputs[0] not in placed and all(map(_can_be_part, task.inputs)):
                for value in task.inputs:
                    self._join_of.setdefault(value, task)
        self._windows: dict[Value, Tensor] = {}
        self._parts: dict[Value, list[Tensor]] = {}

    def window(self, value: Value, is_backward: bool, is_image: bool) -> Tensor | None:
        """The place of `value` in the outermost join. The first to ask decides on the layout."""
        path, whole = [], value
        while (
            whole not in self._windows
            and (join := self._join_of.get(whole))
            and join.is_backward == is_backward
        ):
            path.append(join)
            whole = join.outputs[0]
        if path and whole not in self._windows:
            spec = channels_last(whole.spec) if is_image else whole.spec
            self._windows[whole] = Tensor(Buffer(spec.nbytes), spec)
        for join in reversed(path):
            op: Any = join.op
            result = self._windows[join.outputs[0]]
            places = op.places(result.region, [x.shape for x in join.inputs])
            parts = self._parts[join.outputs[0]] = list(map(result.part, places))
            for x, part in zip(join.inputs, parts):
                if self._join_of[x] is join:
                    self._windows.setdefault(x, part)
        return self._windows.get(value) if value in self._join_of else None

    def begun(self, task: Task, inputs: Sequence[Tensor]) -> tuple[Tensor, list[Tensor]] | None:
        """The result of a join and the place of each input, if any of them is there already."""
        parts = self._parts.get(task.outputs[0], [])
        is_begun = any(map(Tensor.coincides, inputs, parts))
        return (self._windows[task.outputs[0]], parts) if is_begun else None


def _can_be_part(value: Value) -> bool:
    return value.dtype == FLOAT32 and value.spec.size > 0 and not value.spec.is_sparse
