"""What a rewrite may know of the tasks before the one that it is given."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeAlias

from addback.core.types import FLOAT32
from addback.executor.compiler.graph import Task, Value, count_reads


class Producers:
    """The tasks so far, in order. A fused task runs where its last part stood."""

    def __init__(self, tasks: Sequence[Task]) -> None:
        self._reads = count_reads(tasks)
        # Moving a task must not reorder the uses of a state.
        states = {task.inputs[i] for task in tasks for i in task.op.updates}
        self._contested = {state for state in states if self._reads[state] > 1}
        self._tasks: list[Task | None] = []
        self._positions: dict[Value, int] = {}

    def is_free(self, task: Task) -> bool:
        """Whether a task may become part of another."""
        if task.library is not None or task.store or task.merges:
            return False
        named = zip(task.op.input_names(), task.inputs)
        values = [*task.outputs, *(x for name, x in named if name not in task.op.own_dtype)]
        is_plain = all(x.dtype == FLOAT32 and x.spec.size for x in values)
        is_sparse = any(x.spec.is_sparse for x in (*task.inputs, *task.outputs))
        return is_plain and not is_sparse and self._contested.isdisjoint(task.inputs)

    def of(self, value: Value) -> Task | None:
        position = self._positions.get(value)
        return None if position is None else self._tasks[position]

    def sole(self, value: Value) -> Task | None:
        """The producer, if it is free and nothing else reads `value`, which is its output 0."""
        task = self.of(value) if self._reads[value] == 1 else None
        return task if task and task.outputs[0] is value and self.is_free(task) else None

    def position(self, value: Value) -> int:
        return self._positions.get(value, -1)

    def add(self, task: Task) -> None:
        self._positions.update(dict.fromkeys(task.outputs, len(self._tasks)))
        self._tasks.append(task)

    def replace(self, old: Task, new: Task) -> None:
        """Before either is added. The producers of what `new` no longer reads are part of it."""
        self._reads.update(new.reads())
        gone = [old]
        while gone:
            for value in gone.pop().reads():
                self._reads[value] -= 1
                if not self._reads[value] and (producer := self.of(value)):
                    self._tasks[self._positions[value]] = None
                    gone.append(producer)

    def tasks(self) -> list[Task]:
        return [task for task in self._tasks if task is not None]


Rewrite: TypeAlias = Callable[[Task, Producers], Task | None]
