"""From a oneDNN primitive descriptor to a kernel.

A "descriptor" always describes a primitive. What describes memory is a "desc", `dnnl.Desc`.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from addback.core import tags
from addback.core._native import dnnl
from addback.core.spec import Opaque, Spec
from addback.core.tags import DEFAULT
from addback.core.types import Shape
from addback.ops.lowering.kernel import Kernel, one_step
from addback.ops.lowering.transfer import post_ops

MAX_RANK = 6  # the most that oneDNN tests its reorders and binary primitives with

# By oneDNN's argument number, in the operator's order.
ArgumentSpecs = Mapping[int, Spec | None]


def primitive(
    descriptor: Any, takes: ArgumentSpecs, gives: ArgumentSpecs, **abilities: Any
) -> Kernel:
    """The kernel that runs `descriptor`."""
    return _kernel(descriptor, lambda adds: descriptor, takes, gives, **abilities)


def accumulating(
    make: Callable[[Any], Any], takes: ArgumentSpecs, gives: ArgumentSpecs, **abilities: Any
) -> Kernel:
    """The kernel that runs `make(post_ops)`, a forward primitive that takes the sum post-op."""
    descriptor = make(post_ops(False))

    def variant(adds: bool) -> Any:
        return make(post_ops(True)) if adds else descriptor

    return _kernel(descriptor, variant, takes, gives, accumulates={0}, **abilities)


def chosen(descriptor: Any, argument: int, spec: Spec) -> Spec:
    """`spec` in the layout that oneDNN chose for an argument that was described as "any"."""
    desc = descriptor.desc(argument)
    is_plain = desc == tags.describe(tuple(desc.dims), DEFAULT)
    return spec.laid_out(DEFAULT if is_plain else Opaque(desc))


def window_of(
    stride: Sequence[int], dilate: Sequence[int], before: Sequence[int], after: Sequence[int]
) -> tuple[Sequence[int], ...]:
    return stride, [step - 1 for step in dilate], before, after  # oneDNN counts the gaps


def grouped_dims(weight: Shape, groups: int) -> Shape:
    """oneDNN gives a convolution's groups an axis of their own."""
    return (groups, weight[0] // groups, *weight[1:]) if groups > 1 else weight


def no_desc() -> Any:
    return dnnl.Desc()


def _kernel(
    descriptor: Any,
    variant: Callable[[bool], Any],
    takes: ArgumentSpecs,
    gives: ArgumentSpecs,
    **abilities: Any,
) -> Kernel:
    arguments = [number for side in (takes, gives) for number, spec in side.items() if spec]
    emit = one_step(lambda adds: variant(adds).routine(arguments))
    specs = list(takes.values()), list(gives.values())
    return Kernel(*specs, emit, detail=descriptor.implementation, **abilities)
