"""The ONNX nodes that rules add, and the table of those rules."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple, TypeVar

import numpy as np

from addback.core.types import Array, DType, Shape

INT64 = np.dtype(np.int64)
END = 2**63 - 1  # a slice's bound beyond any axis

Size = int | str  # known now, or the name of a vector of one element
Rule = Callable[..., str | Sequence[str]]
AnyRule = TypeVar("AnyRule", bound=Rule)

RULES: dict[str, Rule] = {}


def rule(*operators: str) -> Callable[[AnyRule], AnyRule]:
    """Register a function from a builder, an operator and its inputs to its outputs' names."""

    def register(function: AnyRule) -> AnyRule:
        RULES.update(dict.fromkeys(operators, function))
        return function

    return register


class Refused(Exception):
    """What keeps an operator from being exported, as it reads after the operator's name."""


def only(op: Any, **allowed: Sequence[Any]) -> None:
    """Refuse each of these attributes unless it has one of the given values."""
    wrong = [f"{k}={getattr(op, k)!r}" for k, ok in allowed.items() if getattr(op, k) not in ok]
    if wrong:
        raise Refused(f"with {', '.join(wrong)}")


@dataclass
class Tensor:
    name: str
    dtype: DType
    shapes: list[Shape]  # for the given inputs, and then for other sizes of their dynamic axes

    @property
    def rank(self) -> int:
        return len(self.shapes[0])

    def varies(self, axis: int) -> bool:
        return len({shape[axis] for shape in self.shapes}) > 1

    def fixed(self, axis: int) -> int:
        """The size of an axis, for a rule that has to write it into the file."""
        if self.varies(axis):
            raise Refused(f"with a dynamic size of axis {axis}")
        return self.shapes[0][axis]

    def scalar(self, value: Any) -> Array:
        """A constant of this tensor's dtype."""
        if self.dtype.kind != "f" and not np.all(np.mod(value, 1) == 0):
            raise Refused(f"with the number {value} on {self.dtype}")
        return np.array(value).astype(self.dtype)


class Node(NamedTuple):
    operator: str
    inputs: list[str]
    outputs: list[str]
    attributes: dict[str, Any]


def integers(values: Any) -> Array:
    return np.array(values, INT64)


class Builder:
    """Calling it adds a node. An input is a tensor, a name, a constant, or "" to leave one out."""

    result: Tensor  # the first output of the operator at hand

    def __init__(self, is_dynamic: bool) -> None:
        self.is_dynamic = is_dynamic
        self.inputs: list[Tensor] = []
        self.nodes: list[Node] = []
        self.constants: dict[str, Array] = {}
        self.scope = ""
        self._numbers = count()

    def __call__(self, operator: str, *inputs: Tensor | str | Array, **attributes: Any) -> str:
        return self.several(1, operator, *inputs, **attributes)[0]

    def several(
        self, outputs: int, operator: str, *inputs: Tensor | str | Array, **attributes: Any
    ) -> list[str]:
        names = [self._new_name() for _ in range(outputs)]
        self.nodes.append(Node(operator, [self.name(x) for x in inputs], names, attributes))
        return names

    def name(self, value: Tensor | str | Array) -> str:
        if isinstance(value, Tensor):
            return value.name
        if isinstance(value, str):
            return value
        self.constants[name := self._new_name()] = value
        return name

    def _new_name(self) -> str:
        return f"{self.scope}:{next(self._numbers)}"

    def stored(self, x: Tensor, role: str) -> Array:
        if x.name not in self.constants:
            raise Refused(f"whose {role} is not stored")
        return self.constants[x.name]

    def size(self, x: Tensor, axis: int) -> Size:
        """In a dynamic graph every size is read when it runs, so none is baked in."""
        if not self.is_dynamic:
            return x.shapes[0][axis]
        return self("Shape", x, start=axis % x.rank, end=axis % x.rank + 1)

    def sizes(self, x: Tensor) -> list[Size]:
        return [self.size(x, axis) for axis in range(x.rank)]

    def vector(self, *sizes: Size) -> str:
        if not any(isinstance(size, str) for size in sizes):
            return self.name(integers(sizes))
        return self("Concat", *(n if isinstance(n, str) else integers([n]) for n in sizes), axis=0)

    def reshape(self, x: Tensor | str, *sizes: Size) -> str:
        """0 keeps a size, and -1 is what is left."""
        return self("Reshape", x, self.vector(*sizes))

    def cast(self, x: Tensor | str, dtype: Any) -> str:
        return self("Cast", x, to=np.dtype(dtype))

    def unsqueeze(self, x: Tensor | str, *axes: int) -> str:
        return self("Unsqueeze", x, integers(axes)) if axes else self.name(x)

    def slice(self, x: Tensor | str, axis: int, begin: Size, end: Size) -> str:
        return self("Slice", x, self.vector(begin), self.vector(end), integers([axis]))

    def positions(self, size: Size) -> str:
        """0, 1, ... short of `size`."""
        return self("Range", integers(0), self("Squeeze", self.vector(size)), integers(1))

    def along(self, vector: Tensor | str, axis: int, rank: int) -> str:
        """A vector, shaped to broadcast along one axis of a tensor."""
        return self.unsqueeze(vector, *range(1, rank - axis % rank))
