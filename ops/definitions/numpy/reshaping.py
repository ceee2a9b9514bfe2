"""The same elements in another shape or order of axes."""

from __future__ import annotations

import math
from typing import Any, Literal

from addback.core.errors import BadValue
from addback.core.types import Shape
from addback.ops.composite import Composite
from addback.ops.definitions.shared.axes import normalize_axes
from addback.ops.gradient import Namespace
from addback.ops.registry import register


def resolved_shape(shape: Shape, wanted: Shape) -> Shape:
    """`wanted`, with the size that is left in place of its -1."""
    size, known = math.prod(shape), math.prod(n for n in wanted if n != -1)
    found = tuple(size // known if n == -1 and known else n for n in wanted)
    if wanted.count(-1) > 1 or min(found, default=0) < 0 or math.prod(found) != size:
        raise BadValue(f"cannot reshape an array of shape {shape} to {wanted}")
    return found


@register("_np_reshape")
class Reshape(Composite):
    """`np.reshape`."""

    inputs = ("a",)

    newshape: tuple[int, ...]
    order: Literal["C"] = "C"

    def expand(self, F: Namespace[Any], a: Any) -> Any:
        return F._reshape_exact(a, shape=resolved_shape(a.shape, self.newshape))


@register("_np_transpose")
class Transpose(Composite):
    """`np.transpose`."""

    inputs = ("a",)

    axes: tuple[int, ...] | None = None

    def expand(self, F: Namespace[Any], a: Any) -> Any:
        rank = len(a.shape)
        axes = tuple(reversed(range(rank))) if self.axes is None else self.axes
        if len(axes) != rank:
            raise BadValue(f"axes {axes} do not fit an array of shape {a.shape}")
        return F.transpose(a, axes=normalize_axes(axes, a.shape)) if rank > 1 else a
