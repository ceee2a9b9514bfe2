"""Computing once what depends only on parameters, and again when one of them changes."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from addback.core.requests import OpReq
from addback.core.steps import Tensor
from addback.executor.compiler.graph import Task, Value
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.commit import Destination
from addback.ops.lowering.emit import Tensors
from addback.ops.lowering.lower import lower
from addback.ops.lowering.transfer import transfer

# Each result that is kept has a program of its own, with all the tasks that lead to it.
MAX_TASKS = 256
SMALL_BYTES = 1 << 20  # a result may be this large, or have as many elements as its inputs


class Constants:
    def __init__(self, builder: Builder, parameters: Collection[Value]) -> None:
        self._builder = builder
        self._tasks_behind = dict.fromkeys(parameters, 0)

    def note_view(self, source: Value, view: Value) -> None:
        if source in self._tasks_behind:
            self._tasks_behind[view] = self._tasks_behind[source]

    def fold(self, task: Task, read: Sequence[Tensor], preferred: Sequence[str]) -> Tensor | None:
        """The result of `task`, if it is constant. `read` has a tensor for each of its reads."""
        op, (value, *others), reads = task.op, task.outputs, task.reads()
        if others or task.store or op.is_random or op.is_stateful or op.updates:
            return None
        if any(x.spec.is_sparse for x in (*reads, value)):
            return None
        behind = 1 + sum(self._tasks_behind.get(x, MAX_TASKS) for x in reads)
        if (
            not self._builder.constants
            or behind > MAX_TASKS
            or not all(map(self._builder.is_constant, read))
        ):
            return None
        has_grown = value.spec.size > sum(x.spec.size for x in reads)
        if not value.spec.nbytes or (has_grown and value.spec.nbytes > SMALL_BYTES):
            return None

        def recipe(builder: Builder, sources: Tensors, result: Tensor) -> None:
            given = dict(zip(reads, sources))
            inputs = [given.get(x) or builder.temporary(x.spec) for x in task.inputs]
            # A kernel may write values on the way, which no reader of the result must see.
            new = [Destination(OpReq.kWriteTo, value.spec)]
            (found,) = lower(builder, op, task.name, inputs, new, preferred)
            assert found is not None
            transfer(builder, found, result, "copy_back")

        self._tasks_behind[value] = behind
        shapes = tuple(x.spec for x in task.inputs)
        name = op.key, repr(op.scalar_values()), shapes, tuple(preferred)
        return self._builder.derive(name, read, value.spec, recipe)
