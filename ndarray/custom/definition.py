"""Asking a user's `CustomOpProp` about its operator, and checking the answers."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from addback.core.context import cpu
from addback.core.errors import MXNetError
from addback.core.spec import Spec
from addback.core.types import DTYPES, DType, Shape, as_dtype
from addback.ops.attributes import parser_for
from addback.ops.operator import Op

T = TypeVar("T")

PROPERTIES: dict[str, Callable[..., Any]] = {}  # the subclasses of CustomOpProp, by op_type

_parse_sizes = parser_for(Shape)


class Definition:
    """One `CustomOpProp`, and the one `CustomOp` that it makes."""

    def __init__(self, op_type: str, cls: Callable[..., Any], options: Mapping[str, str]) -> None:
        self._op_type, self._cls, self._options = op_type, cls, options
        self._prop = cls(**options)
        self.moment = 0  # of its latest forward
        self._made: tuple[Any, list[Spec]] | None = None
        self.arguments: tuple[str, ...] = tuple(self._prop.list_arguments())
        self.outputs: tuple[str, ...] = tuple(self._prop.list_outputs())
        self.states: tuple[str, ...] = tuple(self._prop.list_auxiliary_states())
        self.inputs = self.arguments + self.states
        if len(set(self.inputs)) < len(self.inputs):
            raise MXNetError(f"the inputs of {op_type!r} repeat a name: {', '.join(self.inputs)}")
        if not self.outputs:
            raise MXNetError(f"list_outputs of {op_type!r} is empty")

    @classmethod
    def named(cls, op_type: str, options: Mapping[str, str]) -> Definition:
        if op_type not in PROPERTIES:
            raise MXNetError(
                f"op_type {op_type!r} is not registered; "
                "import the module that defines it with mx.operator.register"
            )
        return cls(op_type, PROPERTIES[op_type], options)

    def anew(self) -> Definition:
        return Definition(self._op_type, self._cls, self._options)

    def shapes(self, known: Sequence[Shape | None]) -> tuple[dict[str, Shape], list[Shape | None]]:
        """The shapes that inputs must have, by name, and those of the outputs."""
        given = [list(shape or ()) for shape in known]
        inputs, outputs = self._infer("infer_shape", given, _parse_sizes)
        # An input that was passed as [], for unknown, may come back so.
        return {name: shape for name, shape in inputs.items() if shape and min(shape) > 0}, outputs

    def dtypes(self, known: Sequence[DType | None]) -> tuple[dict[str, DType], list[DType | None]]:
        """The dtypes that inputs must have, by name, and those of the outputs."""
        given = [None if dtype is None else dtype.type for dtype in known]
        return self._infer("infer_type", given, _known_dtype)

    def _infer(
        self, method: str, given: list[Any], parse: Callable[[Any], T | None]
    ) -> tuple[dict[str, T], list[T | None]]:
        answer = getattr(self._prop, method)(given[: len(self.arguments)])
        counts = [len(self.arguments), len(self.outputs), len(self.states)]
        try:
            groups = [[parse(item) for item in group] for group in answer]
        except (TypeError, ValueError, OverflowError):
            groups = []
        if len(groups) == 2:
            groups.append([])
        if [len(group) for group in groups] != counts:
            raise MXNetError(
                f"{method} of {self._op_type!r} returned {answer!r}, expected lists for "
                f"{counts[0]} arguments, {counts[1]} outputs and {counts[2]} auxiliary states"
            )
        named = zip(self.inputs, groups[0] + groups[2])
        return {name: value for name, value in named if value is not None}, groups[1]

    def read_heads(self) -> list[int]:
        """The outputs whose gradients `backward` reads."""
        count, total = len(self.outputs), len(self.outputs) + len(self.arguments)
        declared = self._prop.declare_backward_dependency(
            list(range(count)), list(range(count, total)), list(range(total, total + count))
        )
        return [index for index in range(count) if index in declared]

    def operator(self, op: Op, inputs: Sequence[Spec]) -> tuple[Any, list[Spec]]:
        """The `CustomOp`, made on first use, and the specs of its outputs."""
        if self._made is None:
            shapes, dtypes = [x.shape for x in inputs], [x.dtype for x in inputs]
            outputs = list(map(Spec, op.result_shapes(shapes), op.result_dtypes(dtypes)))
            made = self._prop.create_operator(
                cpu(), [list(shape) for shape in shapes], [DTYPES.index(d) for d in dtypes]
            )
            self._made = made, outputs[: len(self.outputs)]
        return self._made


def _known_dtype(dtype: Any) -> DType | None:
    return None if dtype is None else as_dtype(dtype)
