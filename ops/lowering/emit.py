"""Common forms of a kernel's `emit`."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from addback.core import _native
from addback.core.steps import Tensor
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.kernel import Emit, Kernel
from addback.ops.operator import Op

Tensors = Sequence[Tensor]


def native_step(
    name: str, parameters: Mapping[str, object], reads: Sequence[str], writes: Sequence[str]
) -> Emit:
    """One kernel of ops/native/src/, whose parameter `adds` says whether to add to output 0.

    `reads` and `writes` are its names for the tensors that the `Kernel` takes and gives.
    """

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        operands = dict(zip([*reads, *writes], [*inputs, *outputs], strict=True))
        builder.run(*_native.kernel(name, {**parameters, "adds": adds[0]}, **operands))

    return emit


def writing_step(
    name: str, parameters: Mapping[str, object], reads: Sequence[str], writes: Sequence[str]
) -> Emit:
    """As `native_step`, for a kernel that never adds and so has no such parameter."""

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        operands = dict(zip([*reads, *writes], [*inputs, *outputs], strict=True))
        builder.run(*_native.kernel(name, dict(parameters), **operands))

    return emit


def scalar_positions(op: Op) -> dict[str, int]:
    """The parameters of type `Scalar`, by which a native kernel finds the values of each run."""
    return {name: position for position, name in enumerate(op.scalars)}


def followed_by(first: Kernel, finish: Callable[[Builder, Tensors, Tensors], None]) -> Kernel:
    """`first`, and then the steps that `finish` emits on the same inputs and outputs."""

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        first.emit(builder, inputs, outputs, adds)
        finish(builder, inputs, outputs)

    return first._replace(emit=emit)
