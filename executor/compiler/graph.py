"""The graph that the passes work on: typed, for one mode, and in the order of execution."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from addback.core.spec import Spec
from addback.core.types import DType, Shape
from addback.ops.definitions.shape.views import Copy
from addback.ops.operator import Op


class Value:
    """The result of a task, or what a port holds. Values compare by identity."""

    __slots__ = ("spec",)

    def __init__(self, spec: Spec) -> None:
        self.spec = spec  # sparse, or in the default layout: lowering chooses the real one

    @property
    def shape(self) -> Shape:
        return self.spec.shape

    @property
    def dtype(self) -> DType:
        return self.spec.dtype


class Port(NamedTuple):
    """An array that the caller passes."""

    kind: Literal["variable", "gradient", "output", "head"]
    key: str | int


class Task(NamedTuple):
    """One use of an operator."""

    op: Op
    name: str
    inputs: tuple[Value, ...]
    outputs: tuple[Value, ...]  # hidden ones too
    library: str | None = None  # the node's own choice
    is_backward: bool = False
    store: Port | None = None  # it copies its input there
    merges: bool = False  # it adds two gradients of one value

    def reads(self) -> list[Value]:
        if not self.op.shape_only:
            return list(self.inputs)
        return [
            x
            for x, name in zip(self.inputs, self.op.input_names())
            if name not in self.op.shape_only
        ]


class Graph(NamedTuple):
    tasks: Sequence[Task]
    sources: Mapping[Value, Port]


def new_task(op: Op, name: str, inputs: Sequence[Value], like: Task | None = None) -> Task:
    """A task with new outputs, and with the library and phase of `like`."""
    outputs = tuple(map(Value, op.result_specs([x.spec for x in inputs])))
    library, is_backward = (like.library, like.is_backward) if like else (None, False)
    return Task(op, name, tuple(inputs), outputs, library, is_backward)


def store_task(name: str, value: Value, port: Port) -> Task:
    output = Value(value.spec)
    return Task(Copy(), name, (value,), (output,), None, port.kind == "gradient", port)


def count_reads(tasks: Iterable[Task]) -> Counter[Value]:
    return Counter(value for task in tasks for value in task.reads())
