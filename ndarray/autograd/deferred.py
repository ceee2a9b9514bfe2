"""The calls that gradient rules make, collected before any of them runs.

Rules return values and never see a request. Once all are traced, it is known where each result
ends up, so its kernel can be handed that destination, and every check can precede every write.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

from addback.core import settings
from addback.core.errors import blame
from addback.core.memo import Memo
from addback.core.requests import OpReq
from addback.core.types import DType, Shape
from addback.ndarray.autograd.tape import Leaf, Operand, Record, overwritten, state
from addback.ndarray.handle import COPY, Handle
from addback.ops.lowering.cache import Fate
from addback.ops.lowering.kernel import subject
from addback.ops.operator import Op


class Promise:
    """Stands for an array in a gradient rule: one that exists, or one that is yet to be made."""

    array: Any = None
    reads = 0  # by calls that are yet to run
    is_writable = False  # no one else holds the array, so it may be added to
    goes_to: Total | None = None  # one of the totals that it is a term of
    kept_by: tuple[Record, Operand] | None = None  # if it is an operand on the tape

    def __init__(self, shape: Shape, dtype: DType) -> None:
        self.shape, self.dtype = shape, dtype

    @staticmethod
    def of(array: Handle) -> Promise:
        promise = Promise(array._spec.shape, array._spec.dtype)
        promise.array = array
        return promise


class Total(Promise):
    """The sum of the gradients that reach one array."""

    leaf: Leaf | None = None  # whose gradient array is to receive it
    request = OpReq.kAddTo  # under which the next term is written to its array, if that is writable


class Deferred(NamedTuple):
    """One call. If its output is a total, it adds its input to that."""

    op: Op
    inputs: Sequence[Promise]
    outputs: Sequence[Promise]

    def may_refuse(self) -> bool:
        """Whether it runs a user's code, or reads a label, which forward may not have checked."""
        if isinstance(self.op, IntoArrays):
            return self.op.may_refuse()
        if self.op is COPY:
            return False
        is_built_in = type(subject(self.op)[0]).__module__.startswith("addback.")
        return self.op.is_stateful or not is_built_in or "label" in self.op.input_names()

    def check_operands(self) -> None:
        for position, promise in enumerate(self.inputs):
            if promise.kept_by and promise.kept_by[1].watch.has_changed():
                op = self.op
                if op.input_names()[position] not in op.shape_only + op.auxiliary:
                    raise overwritten(f"an operand of {promise.kept_by[0].op.name}")


class OnArrays(Op):
    """A step of backward that is Python code on whole arrays, and is not lowered."""

    is_stateful: ClassVar[bool] = True

    def run(self, *args: Any, **kwargs: Any) -> Sequence[Handle]:
        """Its results, as new arrays."""
        raise NotImplementedError


class IntoArrays(Op):
    """A step of backward that is not lowered, and honours its destinations' requests by itself."""

    is_stateful: ClassVar[bool] = True

    def may_refuse(self) -> bool:
        raise NotImplementedError

    def run_into(
        self, inputs: Sequence[Any], out: Sequence[Any], fates: Sequence[Fate]
    ) -> list[Any]:
        """As `run` of ops/lowering/cache.py, but it returns only the new results."""
        raise NotImplementedError


class Trace:
    def __init__(self) -> None:
        self.calls: list[Deferred] = []

    def apply(self, op: Op, inputs: Sequence[Promise]) -> list[Promise]:
        op = op.in_mode(state.training)
        outputs = [Promise(*form) for form in _result_forms(op, inputs)]
        self.calls.append(Deferred(op, inputs, outputs))
        return outputs

    def add(self, total: Total, term: Promise) -> None:
        self.calls.append(Deferred(COPY, (term,), (total,)))

    def needed_for(self, results: Sequence[Promise]) -> list[Deferred]:
        """The calls that lead to `results` or have an effect, with each promise's reads counted."""
        for result in results:
            result.reads += 1
        needed = []
        for call in reversed(self.calls):
            op, inputs, outputs = call
            if any(y.reads for y in outputs) or not outputs or op.updates:
                needed.append(call)
                for x in inputs:
                    x.reads += 1
                if outputs and isinstance(outputs[0], Total):
                    inputs[0].goes_to = outputs[0]
        return needed[::-1]


_FORMS: Memo[list[tuple[Shape, DType]]] = Memo()


def _result_forms(op: Op, inputs: Sequence[Promise]) -> list[tuple[Shape, DType]]:
    """The shape and dtype of each output. Inferring them costs more than a small kernel does."""
    shapes, dtypes = tuple([x.shape for x in inputs]), tuple([x.dtype for x in inputs])
    key = None if op.is_stateful else (op.key, shapes, dtypes, settings.current.settings.np_shape)
    forms = _FORMS.get(key)
    if forms is None:
        with blame(op.culprit()):
            forms = list(zip(op.result_shapes(shapes), op.result_dtypes(dtypes)))
        forms = forms[: len(op.output_names())]
        if key is not None:
            _FORMS.keep(key, forms)
    return forms
