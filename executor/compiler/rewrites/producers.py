"""What a rewrite may know of the tasks before the one that it is given."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import TypeAlias

from addback.core.types import FLOAT32
from addback.executor.compiler.graph import Task, Value, count_reads
from addback.ops.definitions.quantized.codes import OnCodes


class Producers:
    """The tasks so far, in order. A fused task runs where its last part stood."""

    def __init__(self, tasks: Sequence[Task]) -> None:
        self._reads = count_reads(tasks)
        # Moving a task must not reorder the uses of a state.
        states = {task.inputs[i] for task in tasks for i in task.op.updates}
        self._contested = {state for state in states if self._reads[state] > 1}
        self._tasks: list[Task | None] = []
        self._positions: dict[Value, int] = {}
        self._of_free: set[Value] = set()  # output 0 of each task that is free

    def is_free(self, task: Task) -> bool:
        """Whether a task may become part of another."""
        if task.library is not None or task.store or task.merges:
            return False
        is_coded, exempt = isinstance(task.op, OnCodes), task.op.own_dtype
        names = task.op.input_names() if exempt else ()
        for name, value in zip_longest(names, (*task.inputs, *task.outputs)):
            spec = value.spec
            is_plain = name in exempt or (spec.size and (is_coded or spec.dtype == FLOAT32))
            if spec.is_sparse or not is_plain:
                return False
        return self._contested.isdisjoint(task.inputs)

    def of(self, value: Value) -> Task | None:
        position = self._positions.get(value)
        return None if position is None else self._tasks[position]

    def sole(self, value: Value) -> Task | None:
        """The producer, if it is free and nothing else reads `value`, which is its output 0."""
        return self.of(value) if value in self._of_free and self._reads[value] == 1 else None

    def position(self, value: Value) -> int:
        return self._positions.get(value, -1)

    def add(self, task: Task, is_free: bool) -> None:
        if is_free:
            self._of_free.update(task.outputs[:1])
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
