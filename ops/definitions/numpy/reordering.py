"""The same elements, mirrored, rotated or shifted."""

from __future__ import annotations

import math
from typing import Any

from addback.core.errors import BadValue
from addback.ops.composite import Composite
from addback.ops.definitions.shared.axes import normalize_axes, normalize_axis
from addback.ops.definitions.shared.broadcasting import reshaped
from addback.ops.gradient import Namespace
from addback.ops.registry import register


@register("_npi_flip")
class Flip(Composite):
    """`np.flip`."""

    axis: tuple[int, ...] | None

    def expand(self, F: Namespace[Any], data: Any) -> Any:
        axes = range(len(data.shape)) if self.axis is None else self.axis
        return F.reverse(data, axis=axes) if axes else data


@register("_npi_rot90")
class Rot90(Composite):
    """`np.rot90`."""

    k: int = 1
    axes: tuple[int, ...] = (0, 1)

    def validate(self) -> None:
        if len(self.axes) != 2:
            raise BadValue(f"axes is {self.axes}, expected two axes")

    def expand(self, F: Namespace[Any], data: Any) -> Any:
        first, second = normalize_axes(self.axes, data.shape)
        mirrored = F._npi_flip(data, axis=[(), second, (first, second), first][self.k % 4])
        return F.SwapAxis(mirrored, dim1=first, dim2=second) if self.k % 2 else mirrored


@register("_np_roll")
class Roll(Composite):
    """`np.roll`."""

    shift: tuple[int, ...]
    axis: tuple[int, ...] | None = None

    def expand(self, F: Namespace[Any], data: Any) -> Any:
        shifts, axes = self.shift, (0,) if self.axis is None else self.axis
        if len(shifts) != len(axes) and 1 not in (len(shifts), len(axes)):
            raise BadValue(f"shift {self.shift} and axis {self.axis} differ in length")
        y = reshaped(F, data, (math.prod(data.shape),)) if self.axis is None else data
        axes = tuple(normalize_axis(axis, y.shape) for axis in axes)
        for shift, axis in zip(shifts * len(axes), axes if axes[1:] else axes * len(shifts)):
            if cut := -shift % max(y.shape[axis], 1):
                start = F.slice_axis(y, axis=axis, begin=0, end=cut)
                y = F.Concat(F.slice_axis(y, axis=axis, begin=cut), start, dim=axis)
        return reshaped(F, y, data.shape)
