"""`mx.operator`: operators written in Python, for `mx.nd.Custom` and `mx.sym.Custom`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, TypeVar, get_args, get_origin

import addback.executor  # noqa: F401 (with it, every operator is registered)
from addback._support.old_operators import NDArrayOp, NumpyOp, PythonOp
from addback.core.context import Context
from addback.core.errors import MXNetError
from addback.core.missing import explain_missing
from addback.core.requests import OpReq, as_request
from addback.ndarray.array import NDArray
from addback.ndarray.custom.definition import PROPERTIES
from addback.ops.attributes import describe, to_text
from addback.ops.operator import REQUIRED
from addback.ops.registry import REGISTRY, find

__all__ = [
    "CustomOp",
    "CustomOpProp",
    "NDArrayOp",
    "NumpyOp",
    "OperatorArguments",
    "PythonOp",
    "get_all_registered_operators",
    "get_operator_arguments",
    "register",
]

_Prop = TypeVar("_Prop", bound="type[CustomOpProp]")


class CustomOp:
    """The computation. Each node of each executor, and each imperative call, has its own instance.

    Its methods get copies of their inputs, and destinations that hold zeros. The caller's write
    request is met afterwards, so `req` holds only "write" and "null". Changes to `aux` are kept.
    """

    def forward(
        self,
        is_train: bool,
        req: list[str],
        in_data: list[NDArray],
        out_data: list[NDArray],
        aux: list[NDArray],
    ) -> None:
        """Write the outputs into `out_data`."""

    def backward(
        self,
        req: list[str],
        out_grad: list[Any],
        in_data: list[NDArray],
        out_data: list[NDArray],
        in_grad: list[NDArray],
        aux: list[NDArray],
    ) -> None:
        """Write the gradients into `in_grad`. Without `need_top_grad`, `out_grad` holds None."""

    def assign(self, dst: NDArray, req: str, src: Any) -> None:
        """Write or add `src` to `dst`, or leave it, as `req` says."""
        request = as_request(req)
        if request is not OpReq.kNullOp:
            dst[...] = dst + src if request is OpReq.kAddTo else src


class CustomOpProp:
    """An operator's inputs, outputs, shapes and dtypes. A loss passes `need_top_grad=False`.

    A subclass's constructor gets the other attributes of `Custom` as strings.
    """

    need_top_grad_ = True

    def __init__(self, need_top_grad: bool = True) -> None:
        self.need_top_grad_ = need_top_grad

    def list_arguments(self) -> Sequence[str]:
        return ["data"]

    def list_outputs(self) -> Sequence[str]:
        return ["output"]

    def list_auxiliary_states(self) -> Sequence[str]:
        return []

    def infer_shape(self, in_shape: list[Any]) -> Sequence[Sequence[Any]]:
        """The shapes of the arguments, outputs and states. An unknown argument arrives as []."""
        return in_shape, [in_shape[0]] * len(self.list_outputs()), []

    def infer_type(self, in_type: list[Any]) -> Sequence[Sequence[Any]]:
        """The dtypes of the arguments, outputs and states. An unknown argument arrives as None."""
        outputs, states = self.list_outputs(), self.list_auxiliary_states()
        first = in_type[0] if in_type else "float32"
        return in_type, [first] * len(outputs), [first] * len(states)

    def declare_backward_dependency(
        self, out_grad: list[int], in_data: list[int], out_data: list[int]
    ) -> Sequence[int]:
        """Those of the given numbers that stand for arrays which `backward` reads."""
        return [*(out_grad if self.need_top_grad_ else ()), *in_data, *out_data]

    def create_operator(self, ctx: Context, in_shapes: list[Any], in_dtypes: list[int]) -> CustomOp:
        """The computation for inputs of these shapes and of these MXNet type codes."""
        return CustomOp()


def register(reg_name: str) -> Callable[[_Prop], _Prop]:
    """Decorate a subclass of CustomOpProp to name its `op_type`. The latest of a name is used."""

    def add(cls: _Prop) -> _Prop:
        if not (isinstance(cls, type) and issubclass(cls, CustomOpProp)):
            raise MXNetError(f"register takes a subclass of CustomOpProp, got {cls!r}")
        PROPERTIES[reg_name] = cls
        return cls

    return add


def get_all_registered_operators() -> list[str]:
    """The name of every built-in operator, aliases included."""
    return sorted(REGISTRY)


class OperatorArguments(NamedTuple):
    narg: int
    names: list[str]
    types: list[str]


def get_operator_arguments(op_name: str) -> OperatorArguments:
    """A built-in operator's inputs and attributes, each with its type and default in words."""
    cls = find(op_name)
    takes_many = cls.variadic or cls.is_open
    types = dict.fromkeys(cls.inputs, "NDArray-or-Symbol")
    if takes_many:
        types = {"data": "NDArray-or-Symbol[]"}
    for name, field in cls.fields().items():
        kind = describe(field.annotation)
        if get_origin(field.annotation) is Literal:
            kind = f"{{{', '.join(map(repr, sorted(get_args(field.annotation))))}}}"
        is_required = field.default is REQUIRED
        need = "required" if is_required else f"optional, default={to_text(field.default)}"
        types[name] = f"{kind}, {need}"
    return OperatorArguments(len(types), list(types), list(types.values()))


explain_missing(globals())
