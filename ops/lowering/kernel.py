"""What a kernel declares about itself, and the table in which kernels are found."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple, TypeVar

from addback.core import _native
from addback.core.spec import Layout, Spec
from addback.core.steps import Tensor
from addback.core.types import FLOAT32, DType
from addback.ops.gradient import Backward
from addback.ops.lowering.builder import Builder
from addback.ops.operator import Op
from addback.ops.registry import follow_catalog, load_catalog


class Call(NamedTuple):
    """What a kernel is asked to compute."""

    op: Op
    inputs: Sequence[Spec]  # in the layouts that they have now
    outputs: Sequence[Spec]  # results, then updates, in the default layout unless they are sparse
    wanted: Sequence[bool]
    threads: int
    keeps_derived: bool  # weights are packed once, and not on every run
    # The layout of each output's destination, for a kernel that can write to it there.
    homes: Sequence[Layout | None] = ()


# Emits the steps. It gets the tensors that the kernel takes and gives, without those declared as
# None, and for each of the latter whether to add to it.
Emit = Callable[[Builder, Sequence[Tensor], Sequence[Tensor], Sequence[bool]], None]


class Kernel(NamedTuple):
    """One way to compute a call. `commit` decides which of its abilities to use."""

    takes: Sequence[Spec | None]  # None: that input is not read
    gives: Sequence[Spec | None]  # None: that output, which nobody wants, is not computed
    emit: Emit
    in_place: Mapping[int, Collection[int]] = MappingProxyType({})  # output: inputs it may replace
    accumulates: Collection[int] = ()  # the outputs that it can add to
    detail: str = ""
    flops: int = 0


def one_step(routine: Callable[[bool], _native.Routine]) -> Emit:
    """The `emit` of a single routine, which is told whether to add to output 0."""
    return lambda builder, inputs, outputs, adds: builder.run(routine(adds[0]), inputs, outputs)


class Unsupported(Exception):
    """A kernel declines a call. The text becomes the reason for a fallback."""


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise Unsupported(otherwise)


class KernelKey(NamedTuple):
    """The fourth part of a key, the layout, is what the kernel declares for the call at hand."""

    place: str
    library: str
    dtype: DType | None  # None: any
    numbers: tuple[str, ...] = ()  # the operands that `dtype` does not hold for
    strided: bool = False
    needs: str = "reference"
    sparse: bool = False


Factory = Callable[[Any, Call], Kernel]  # gets the operator; for a backward kernel, the forward one
F = TypeVar("F", bound=Factory)

_KERNELS: dict[tuple[type, str | None], list[tuple[KernelKey, Factory]]] = {}
_count = 0


def kernel(
    library: str,
    *operators: type[Op],
    method: str | None = None,
    dtype: DType | None = FLOAT32,
    place: str = "cpu",
    numbers: tuple[str, ...] = (),
    strided: bool = False,
    needs: str = "reference",
    sparse: bool = False,
) -> Callable[[F], F]:
    """Register a kernel for operators and their subclasses, or for a backward method of theirs.

    The inputs named in `numbers` hold indices or lengths. Whatever the kernel's dtype, it sees them
    as float32, float64, int32 or int64: see ops/native/src/numbers.h. An output that is named there
    may have any dtype. Only a `strided` kernel is shown inputs of that layout. An operator whose
    method `needs` is absent or None has no such kernel. A `sparse` kernel gets the calls with a
    sparse input, result or destination, and no other kernel sees one.
    """

    def add(factory: F) -> F:
        global _count
        follow_catalog(factory)
        _count += 1
        for cls in operators:
            _KERNELS.setdefault((cls, method), []).append(
                (KernelKey(place, library, dtype, numbers, strided, needs, sparse), factory)
            )
        return factory

    return add


def kernel_count() -> int:
    """Rises with each registration, after which calls may lower differently."""
    return _count


def subject(op: Op) -> tuple[Op, str | None]:
    """The operator and the method under which the kernels of `op` are registered."""
    return (op.forward, op.method) if isinstance(op, Backward) else (op, None)


def registered(cls: type[Op], method: str | None) -> list[tuple[KernelKey, Factory]]:
    load_catalog()
    entries = (entry for base in cls.__mro__ for entry in _KERNELS.get((base, method), ()))
    return [entry for entry in entries if getattr(cls, entry[0].needs, None)]
