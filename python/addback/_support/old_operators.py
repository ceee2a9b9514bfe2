"""`NumpyOp` and `NDArrayOp`, which came before `CustomOp` and run as one."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

from addback import symbol
from addback.ndarray.array import NDArray
from addback.ndarray.custom.definition import PROPERTIES

_numbers = itertools.count()


class PythonOp:
    """An operator and its description in one object, which is the identity until overridden.

    A loss passes `need_top_grad=False`, and then gets an empty `out_grad`.
    """

    def __init__(self, need_top_grad: bool = True) -> None:
        self.need_top_grad_ = need_top_grad

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.get_symbol(*args, **kwargs)

    def get_symbol(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError("subclass NumpyOp or NDArrayOp")

    def forward(self, in_data: list[Any], out_data: list[Any]) -> None:
        out_data[0][:] = in_data[0]

    def backward(
        self, out_grad: list[Any], in_data: list[Any], out_data: list[Any], in_grad: list[Any]
    ) -> None:
        """Write the gradients into `in_grad`. As in MXNet, the first is 1 until overridden."""
        in_grad[0][:] = 1

    def infer_shape(self, in_shape: list[Any]) -> Sequence[Sequence[Any]]:
        """The shapes of the arguments, and those of the outputs."""
        return in_shape, [in_shape[0]]

    def list_arguments(self) -> Sequence[str]:
        return ["data"]

    def list_outputs(self) -> Sequence[str]:
        return ["output"]

    def need_top_grad(self) -> bool:
        return self.need_top_grad_


class NumpyOp(PythonOp):
    """`forward` and `backward` get NumPy arrays."""

    def get_symbol(self, *args: Any, **kwargs: Any) -> Any:
        """A node that runs this object. Its graph can be loaded only by this process."""
        return symbol.Custom(*args, op_type=_registered(self), **kwargs)


class NDArrayOp(PythonOp):
    """`forward` and `backward` get NDArrays."""

    def get_symbol(self, *args: Any, **kwargs: Any) -> Any:
        """A node that runs this object. Its graph can be loaded only by this process."""
        return symbol.Custom(*args, op_type=_registered(self), **kwargs)

    def declare_backward_dependency(
        self, out_grad: list[int], in_data: list[int], out_data: list[int]
    ) -> Sequence[int]:
        """Those of the given numbers that stand for arrays which `backward` reads."""
        return [*(out_grad if self.need_top_grad() else ()), *in_data, *out_data]


def _registered(op: PythonOp) -> str:
    op_type = f"{type(op).__name__}#{next(_numbers)}"
    PROPERTIES[op_type] = lambda: _Adapter(op)
    return op_type


class _Adapter:
    """Answers for a `PythonOp` both as its `CustomOpProp` and as its `CustomOp`."""

    def __init__(self, op: PythonOp) -> None:
        self._op = op
        self.list_arguments, self.list_outputs = op.list_arguments, op.list_outputs
        self.infer_shape = op.infer_shape

    def list_auxiliary_states(self) -> Sequence[str]:
        return []

    def infer_type(self, in_type: list[Any]) -> Sequence[Sequence[Any]]:
        return in_type, [in_type[0] if in_type else "float32"] * len(self.list_outputs())

    def declare_backward_dependency(self, out_grad: list[int], *others: list[int]) -> Sequence[int]:
        if isinstance(self._op, NDArrayOp):
            return self._op.declare_backward_dependency(out_grad, *others)
        return out_grad if self._op.need_top_grad() else []

    def create_operator(self, *_: Any) -> _Adapter:
        return self

    def forward(self, in_data: list[NDArray], out_data: list[Any], **_: Any) -> None:
        out_data[:] = self._given(out_data)  # `Custom` copies back the items that are replaced
        self._op.forward(in_data=self._given(in_data), out_data=out_data)

    def backward(
        self,
        out_grad: list[NDArray | None],
        in_data: list[NDArray],
        out_data: list[NDArray],
        in_grad: list[Any],
        **_: Any,
    ) -> None:
        in_grad[:] = self._given(in_grad)
        heads = self._given([x for x in out_grad if x is not None])
        inputs, outputs = self._given(in_data), self._given(out_data)
        self._op.backward(out_grad=heads, in_data=inputs, out_data=outputs, in_grad=in_grad)

    def _given(self, arrays: list[NDArray]) -> list[Any]:
        return [x.asnumpy() if isinstance(self._op, NumpyOp) else x for x in arrays]
