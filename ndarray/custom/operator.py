"""`Custom`: the operator that runs a user's `CustomOp`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from typing import Any, ClassVar, Self

import numpy as np

from addback.core._native import address, next_moment
from addback.core.errors import MXNetError
from addback.core.forking import cached_property
from addback.core.spec import Spec
from addback.core.types import Array, DType, Shape
from addback.ndarray.array import NDArray
from addback.ndarray.autograd.tape import modes
from addback.ndarray.creation import array
from addback.ndarray.custom.definition import Definition
from addback.ndarray.custom.destinations import destination
from addback.ndarray.custom.guard import raising_as_mxnet, reading_as_of
from addback.ndarray.kinds import in_mode
from addback.ops.attributes import is_unread
from addback.ops.gradient import Namespace
from addback.ops.operator import Op
from addback.ops.registry import register


@register("Custom")
class Custom(Op):
    """The operator that `mx.operator.register(op_type)` named.

    Other attributes go to the constructor of its `CustomOpProp`, as strings.
    """

    op_type: str

    inputs = ()
    is_open = True
    is_stateful = True
    is_random = True  # a user's code may give another result each time
    uses_mode = True
    keeps_float16 = True
    definition: ClassVar[Definition]  # set on the instance by `parse`

    @classmethod
    def parse(cls, attributes: Mapping[str, Any]) -> Self:
        texts = {name: str(value) for name, value in attributes.items() if not is_unread(name)}
        if "op_type" not in texts:
            raise MXNetError("attribute 'op_type' is required")
        op_type = texts.pop("op_type")
        return cls(op_type=op_type).replace(definition=Definition.named(op_type, texts))

    def with_own_state(self) -> Self:
        return self.replace(definition=self.definition.anew())

    @property
    def auxiliary(self) -> tuple[str, ...]:  # type: ignore[override]
        return self.definition.states

    def input_names(self) -> tuple[str, ...]:
        return self.definition.inputs

    def output_names(self) -> tuple[str, ...]:
        return self.definition.outputs

    def hidden_names(self) -> tuple[str, ...]:
        """The states as forward leaves them, by which backward notices a later change."""
        return tuple(f"{name} after forward" for name in self.auxiliary)

    def updated_names(self) -> tuple[str, ...]:
        return self.auxiliary

    def expected_shapes(self, shapes: Sequence[Shape | None]) -> Mapping[str, Shape]:
        return self.definition.shapes(shapes)[0] if shapes and shapes[0] is not None else {}

    def infer_shape(self, *shapes: Shape) -> list[Shape]:
        return self._decided("shape", self.definition.shapes(shapes)[1], shapes)

    def expected_dtypes(self, dtypes: Sequence[DType | None]) -> Mapping[str, DType]:
        return self.definition.dtypes(dtypes)[0] if dtypes and dtypes[0] is not None else {}

    def infer_dtype(self, *dtypes: DType) -> list[DType]:
        return self._decided("type", self.definition.dtypes(dtypes)[1], dtypes)

    def _decided(self, what: str, found: list[Any], inputs: Sequence[Any]) -> list[Any]:
        for name, value in zip(self.output_names(), found):
            if value is None:
                raise MXNetError(f"infer_{what} of {self.op_type!r} leaves {name} unknown")
        return [*found, *inputs[len(self.definition.arguments) :]]

    def reference(self, *values: Array) -> list[Array]:
        operator, specs = self.definition.operator(self, [Spec(x.shape, x.dtype) for x in values])
        count = len(self.definition.arguments)
        with modes(recording=False, training=self.training):
            given, outputs = _copies(values), list(map(destination, specs))
            out_data = list(outputs)
            with raising_as_mxnet():
                operator.forward(
                    is_train=self.training,
                    req=["write"] * len(outputs),
                    in_data=given[:count],
                    out_data=out_data,
                    aux=given[count:],
                )
            _take_replacements(outputs, out_data)
        self.definition.moment = next_moment()
        return [y.asnumpy() for y in outputs + given[count:] * 2]

    def gradient(
        self,
        F: Namespace[Any],
        grads: list[Any],
        inputs: list[Any],
        results: list[Any],
        needed: tuple[bool, ...],
    ) -> Sequence[Any]:
        backward = CustomBackward(forward=self, needed=needed)
        return F.apply(backward, [*(grads[i] for i in backward.heads), *results, *inputs])


class CustomBackward(Op):
    """`CustomOp.backward`. Unlike other gradients, it may change the auxiliary states."""

    forward: Custom
    needed: tuple[bool, ...]

    name = "Custom.backward"
    is_stateful = True
    keeps_float16 = True

    @cached_property
    def key(self) -> str:
        return f"{self.forward.key}.backward"

    def __repr__(self) -> str:
        return f"{self.forward!r}.backward"

    @cached_property
    def heads(self) -> list[int]:
        return self.forward.definition.read_heads()

    @property
    def auxiliary(self) -> tuple[str, ...]:  # type: ignore[override]
        return self.forward.auxiliary

    def input_names(self) -> tuple[str, ...]:
        heads = (f"out_grad[{i}]" for i in self.heads)
        outputs = (f"out_data[{i}]" for i in range(len(self.forward.output_names())))
        return (*heads, *outputs, *self.forward.hidden_names(), *self.forward.input_names())

    def output_names(self) -> tuple[str, ...]:
        return self.forward.definition.arguments

    def updated_names(self) -> tuple[str, ...]:
        return self.auxiliary

    def result_shapes(self, shapes: Sequence[Shape]) -> list[Shape]:
        return self._grouped(shapes)[3]

    def result_dtypes(self, dtypes: Sequence[DType]) -> list[DType]:
        return self._grouped(dtypes)[3]

    def _grouped(self, items: Sequence[Any]) -> list[list[Any]]:
        """Of the head gradients, outputs, states after forward, arguments and states."""
        rest, definition = iter(items), self.forward.definition
        states = definition.states
        groups = self.heads, definition.outputs, states, definition.arguments, states
        return [[next(rest) for _ in group] for group in groups]

    def reference(self, *values: Array) -> list[Array]:
        heads, outputs, left, arguments, states = self._grouped(values)
        results = self._run(heads, outputs, arguments, states)
        if _differ(left, states):  # a second forward may have counted, which does no harm
            as_left = self._run(heads, outputs, arguments, left)
            if _differ(as_left[: len(arguments)], results):
                raise MXNetError(
                    "its gradient depends on an auxiliary state that was overwritten after forward"
                )
        return results

    def _run(self, *groups: Sequence[Array]) -> list[Array]:
        guard = reading_as_of(self.forward.definition.moment, repr(self.forward.op_type))
        with modes(recording=False, training=self.forward.training), guard:
            heads, out_data, in_data, aux = map(_copies, groups)
            specs = [x._spec for x in in_data + aux]
            operator, _ = self.forward.definition.operator(self.forward, specs)
            grads = [destination(x._spec) for x in in_data]
            by_output = dict(zip(self.heads, heads))
            in_grad = list(grads)
            with raising_as_mxnet():
                operator.backward(
                    req=["write" if keep else "null" for keep in self.needed],
                    out_grad=[by_output.get(i) for i in range(len(out_data))],
                    in_data=in_data,
                    out_data=out_data,
                    in_grad=in_grad,
                    aux=list(aux),
                )
            _take_replacements(compress(grads, self.needed), compress(in_grad, self.needed))
        return [x.asnumpy() for x in grads + aux]


def _differ(some: Sequence[Array], others: Sequence[Array]) -> bool:
    return not all(np.array_equal(x, y, equal_nan=True) for x, y in zip(some, others))


def _copies(values: Sequence[Array]) -> list[NDArray]:
    """Arrays that the user may keep or change, whereas a step's memory is soon reused."""
    return [in_mode(array(value, dtype=value.dtype)) for value in values]


def _take_replacements(arrays: Iterable[NDArray], items: Iterable[Any]) -> None:
    """`out_data[0] = y` replaces an item of the list, but means the array."""
    for target, item in zip(arrays, items):
        offset = address(item) - address(target) if isinstance(item, NDArray) else -1
        if item is not None and not 0 <= offset < target._spec.nbytes:  # a view writes by itself
            target[...] = item
