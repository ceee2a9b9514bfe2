"""From a oneDNN primitive descriptor, here called a design, to a kernel."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from addback.core import tags
from addback.core._native import dnnl
from addback.core.spec import Opaque, Spec
from addback.core.tags import DEFAULT
from addback.ops.lowering.kernel import Kernel, one_step
from addback.ops.lowering.transfer import post_ops

MAX_RANK = 6  # the most that oneDNN tests its reorders and binary primitives with

Operands = Mapping[int, Spec | None]  # by oneDNN's argument number, in the operator's order


def primitive(design: Any, takes: Operands, gives: Operands, **abilities: Any) -> Kernel:
    """The kernel that runs `design`."""
    return _kernel(design, lambda adds: design, takes, gives, **abilities)


def accumulating(
    make: Callable[[Any], Any], takes: Operands, gives: Operands, **abilities: Any
) -> Kernel:
    """The kernel that runs `make(post_ops)`, a forward primitive that takes the sum post-op."""
    design = make(post_ops(False))

    def variant(adds: bool) -> Any:
        return make(post_ops(True)) if adds else design

    return _kernel(design, variant, takes, gives, accumulates={0}, **abilities)


def chosen(design: Any, argument: int, spec: Spec) -> Spec:
    """`spec` in the layout that oneDNN chose for an argument that was described as "any"."""
    desc = design.desc(argument)
    is_plain = desc == tags.describe(tuple(desc.dims), DEFAULT)
    return spec.laid_out(DEFAULT if is_plain else Opaque(desc))


def window_of(
    stride: Sequence[int], dilate: Sequence[int], before: Sequence[int], after: Sequence[int]
) -> tuple[Sequence[int], ...]:
    return stride, [step - 1 for step in dilate], before, after  # oneDNN counts the gaps


def no_desc() -> Any:
    return dnnl.Desc()


def _kernel(
    design: Any, variant: Callable[[bool], Any], takes: Operands, gives: Operands, **abilities: Any
) -> Kernel:
    arguments = [number for side in (takes, gives) for number, spec in side.items() if spec]
    emit = one_step(lambda adds: variant(adds).routine(arguments))
    specs = list(takes.values()), list(gives.values())
    return Kernel(*specs, emit, detail=design.implementation, **abilities)
