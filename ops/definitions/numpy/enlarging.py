"""Larger arrays, from copies of an array's elements or with a margin around them."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np

from addback.core.errors import BadValue
from addback.core.types import Shape, check_shape
from addback.ops.composite import Composite
from addback.ops.definitions.numpy.creation import Source
from addback.ops.definitions.numpy.reshaping import OneForEach
from addback.ops.definitions.shared.broadcasting import reshaped
from addback.ops.definitions.shared.integers import KeepsIntegers
from addback.ops.gradient import Namespace
from addback.ops.registry import register


def broadcast(F: Namespace[Any], x: Any, shape: Shape) -> Any:
    """`x` in `shape`, which may have more axes."""
    x = reshaped(F, x, (1,) * (len(shape) - len(x.shape)) + x.shape)
    return x if x.shape == shape else F.broadcast_to(x, shape=shape)


@register("_npi_broadcast_to")
class BroadcastTo(Composite):
    """`np.broadcast_to`. A size of -2 keeps that of the array."""

    inputs = ("array",)

    shape: tuple[int, ...]

    def expand(self, F: Namespace[Any], array: Any) -> Any:
        own = (-1,) * (len(self.shape) - len(array.shape)) + array.shape
        shape = tuple(size if wanted == -2 else wanted for size, wanted in zip(own, self.shape))
        if len(own) > len(shape) or min(shape, default=0) < 0:
            raise BadValue(f"cannot broadcast shape {array.shape} to {self.shape}")
        return broadcast(F, array, shape)


@register("_npi_broadcast_arrays")
class BroadcastArrays(OneForEach):
    """`np.broadcast_arrays`."""

    def expand(self, F: Namespace[Any], *arrays: Any) -> Any:
        shapes = [x.shape for x in arrays]
        try:
            shape = np.broadcast_shapes(*shapes)
        except ValueError:
            raise BadValue(f"the shapes {shapes} do not broadcast") from None
        return [broadcast(F, x, shape) for x in arrays]


@register("_npi_resize")
class Resize(Composite):
    """`np.resize`."""

    inputs = ("a",)

    new_shape: tuple[int, ...]

    def validate(self) -> None:
        check_shape(self.new_shape)

    def expand(self, F: Namespace[Any], a: Any) -> Any:
        size, wanted = math.prod(a.shape), math.prod(self.new_shape)
        flat = reshaped(F, a, (size,))
        if size:
            copies = F.tile(flat, reps=max(-(-wanted // size), 1))
        else:
            copies = F.Pad(flat, mode="constant", pad_width=(0, wanted))
        return reshaped(F, F.slice_axis(copies, axis=0, begin=0, end=wanted), self.new_shape)


@register("_npi_pad_positions")
class PadPositions(Source):
    """For each element of a padded axis, the position that it is a copy of."""

    size: int
    margin: tuple[int, ...]
    mode: Literal["reflect", "symmetric", "wrap"]

    def infer_shape(self) -> Shape:
        return (self.size + sum(self.margin),)

    def reference(self) -> Any:
        return np.pad(np.arange(self.size), self.margin, self.mode)


@register("_npi_pad")
class Pad(Composite, KeepsIntegers):
    """`np.pad`. `pad_width` holds one width, one pair, or a pair for each axis."""

    pad_width: tuple[int, ...]
    mode: Literal["constant", "edge", "reflect", "symmetric", "wrap", "maximum", "minimum"] = (
        "constant"
    )
    constant_value: float = 0.0
    reflect_type: Literal["even"] = "even"

    @classmethod
    def parse(cls, attributes: Mapping[str, Any]) -> Self:
        """Graph files nest the pairs."""
        if (given := attributes.get("pad_width")) is None:
            return super().parse(attributes)
        flat = re.findall(r"[^][(),\s]+", given) if isinstance(given, str) else np.ravel(given)
        return super().parse({**attributes, "pad_width": flat})

    def margins(self, shape: Shape) -> list[tuple[int, int]]:
        widths = self.pad_width
        if len(widths) not in (1, 2, 2 * len(shape)) or min(widths, default=0) < 0:
            raise BadValue(
                f"pad_width {widths} needs two widths from 0 up for each axis of {shape}"
            )
        margins = list(zip(widths[::2], widths[1::2] or widths))
        return margins if len(margins) == len(shape) else margins * len(shape)

    def expand(self, F: Namespace[Any], data: Any) -> Any:
        margins = self.margins(data.shape)
        if self.mode != "constant" and any(not n and any(m) for n, m in zip(data.shape, margins)):
            raise BadValue(f"mode {self.mode!r} cannot widen an empty axis of shape {data.shape}")
        reflects_once = all(max(margin) < size for size, margin in zip(data.shape, margins))
        if margins and (
            self.mode in ("constant", "edge") or (self.mode == "reflect" and reflects_once)
        ):
            widths, value = sum(margins, ()), self.exact("constant_value")
            return F.Pad(data, mode=self.mode, pad_width=widths, constant_value=value)
        for axis, margin in enumerate(margins):
            data = self._widened(F, data, axis, margin) if any(margin) else data
        return data

    def _widened(self, F: Namespace[Any], data: Any, axis: int, margin: tuple[int, int]) -> Any:
        if self.mode in ("maximum", "minimum"):
            extreme = (F.max if self.mode == "maximum" else F.min)(data, axis=axis, keepdims=True)
            before, after = (F.broadcast_axis(extreme, axis=axis, size=n) for n in margin)
            return F.Concat(before, data, after, dim=axis)
        size = data.shape[axis]
        positions = F._npi_pad_positions(size=size, margin=margin, mode=self.mode, dtype="int64")
        return F.take(data, positions, axis=axis)
