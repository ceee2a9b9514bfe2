"""`Composite`: an operator that stands for calls of others, once its inputs' forms are known.

It has no kernel and no gradient of its own. Graphs and autograd see only the calls, so these are
fused and differentiated as usual, and the last one meets the write request.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from addback.core.errors import MXNetError
from addback.core.memo import Memo
from addback.core.spec import Spec
from addback.core.types import FLOAT32, Array, DType, Shape
from addback.ops.gradient import Namespace
from addback.ops.operator import Op


class Slot(NamedTuple):
    """An input or a result of one of the calls. They are numbered in that order."""

    number: int
    shape: Shape
    dtype: DType


class Part(NamedTuple):
    op: Op
    inputs: Sequence[Slot]
    results: Sequence[Slot]  # hidden ones too


class Expansion(NamedTuple):
    """Each output is result 0 of a part of its own, and those parts come last, in order."""

    parts: Sequence[Part]
    outputs: Sequence[Slot]
    is_renaming: bool  # its one part takes the inputs as they are, as most do


class Composite(Op):
    """A subclass defines `expand`, and `infer_dtype` unless all inputs and outputs have one dtype.

    Shapes are NumPy's: () is a scalar, and a size of 0 is empty. If it has `scalars`, they are
    those of every part that has any.
    """

    is_literal = True

    def expand(self, *args: Any, **kwargs: Any) -> Any:
        """Given `F` and each input, the output or a list of them, as in a `gradient` rule.

        Each is then cast to its inferred dtype. While only shapes are inferred every input seems
        float32, so `infer_dtype` is the place to refuse a dtype.
        """
        raise NotImplementedError

    def infer_shape(self, *shapes: Shape) -> list[Shape]:
        trace = _Trace(shapes, None)
        return [y.shape for y in trace.outputs_of(self)]

    def reference(self, *arrays: Array) -> Any:
        """That of each part in turn. Only checks call it."""
        parts, outputs, _ = self.expansion([Spec(x.shape, x.dtype) for x in arrays])
        values = list(arrays)
        for op, inputs, results in parts:
            found = op.reference(*(values[x.number] for x in inputs))
            pairs = zip(found if isinstance(found, list | tuple) else [found], results)
            values += [np.reshape(y, slot.shape).astype(slot.dtype) for y, slot in pairs]
        return [values[y.number] for y in outputs]

    def traced(self, specs: Sequence[Spec]) -> Expansion:
        """As `expansion`, but the parts may have the scalars of an earlier call."""
        key = self.key, *[x.key for x in specs]
        found = _EXPANSIONS.get(key)
        if found is None:
            shapes, dtypes = [x.shape for x in specs], [x.dtype for x in specs]
            self.result_shapes(shapes)
            wanted, trace = self.result_dtypes(dtypes), _Trace(shapes, dtypes)
            found = _EXPANSIONS.keep(key, trace.finished(trace.outputs_of(self), wanted))
        return found

    def expansion(self, specs: Sequence[Spec]) -> Expansion:
        found = self.traced(specs)
        if not self.scalars:
            return found
        values = self.scalar_values()
        parts = [
            x._replace(op=x.op.with_scalars(values)) if x.op.scalars else x for x in found.parts
        ]
        return found._replace(parts=parts)


_EXPANSIONS: Memo[Expansion] = Memo()


class _Trace:
    def __init__(self, shapes: Sequence[Shape], dtypes: Sequence[DType] | None) -> None:
        self._has_dtypes = dtypes is not None
        forms = zip(shapes, dtypes or [FLOAT32] * len(shapes))
        self._inputs = [Slot(number, *form) for number, form in enumerate(forms)]
        self._count = len(shapes)
        self._parts: list[Part] = []
        self._F = Namespace(self._apply)

    def outputs_of(self, op: Composite, inputs: Sequence[Slot] | None = None) -> list[Slot]:
        found = op.expand(self._F, *(self._inputs if inputs is None else inputs))
        return found if isinstance(found, list) else [found]

    def _apply(self, op: Op, inputs: Sequence[Slot]) -> list[Slot]:
        op, shapes = op.literal, [x.shape for x in inputs]
        if op.sized_by_values or op.updates or op.uses_mode:
            raise MXNetError(f"{op.name} cannot be a part of another operator")
        dtypes = [FLOAT32] * len(op.result_names())
        if self._has_dtypes:
            dtypes = op.result_dtypes([x.dtype for x in inputs])
        if isinstance(op, Composite):
            outputs = self.outputs_of(op, inputs)
            return [cast(self._F, y, dtype) for y, dtype in zip(outputs, dtypes)]
        forms = zip(op.result_shapes(shapes), dtypes)
        results = [Slot(self._count + i, *form) for i, form in enumerate(forms)]
        self._count += len(results)
        self._parts.append(Part(op, inputs, results))
        return results

    def finished(self, outputs: Sequence[Slot], dtypes: Sequence[DType]) -> Expansion:
        """No output is written before every input is read, since they may share memory."""
        F = self._F
        if len(outputs) > 1:
            outputs = [F._copy(y) if y in self._inputs else y for y in outputs]
            outputs = [F._copy(y) for y in [cast(F, *pair) for pair in zip(outputs, dtypes)]]
        else:
            y = cast(F, outputs[0], dtypes[0])
            is_last = self._parts and self._parts[-1].results[0] == y
            is_last = is_last and len(self._parts[-1].op.output_names()) == 1
            outputs = [y if is_last else F._copy(y)]
        first, *others = self._parts
        return Expansion(self._parts, outputs, not others and [*first.inputs] == self._inputs)


def cast(F: Namespace[Any], x: Any, dtype: DType) -> Any:
    return x if x.dtype == dtype else F.Cast(x, dtype=dtype)
