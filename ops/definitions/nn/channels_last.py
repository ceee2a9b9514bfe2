"""Layers whose `layout` is NWC, NHWC or NDHWC: the usual layer, on arrays seen in another shape."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np

from addback.core.errors import MXNetError
from addback.core.forking import cached_property
from addback.core.types import Array, Shape
from addback.ops.gradient import Namespace, input_gradients
from addback.ops.operator import Field, Op

T = TypeVar("T")

_RANKS = {"NWC": 3, "NHWC": 4, "NDHWC": 5}


def to_first(axes: tuple[T, ...]) -> tuple[T, ...]:
    """The last item becomes the second."""
    return (axes[0], axes[-1], *axes[1:-1]) if len(axes) > 2 else axes


def to_last(axes: tuple[T, ...]) -> tuple[T, ...]:
    """The second item becomes the last."""
    return (axes[0], *axes[2:], axes[1]) if len(axes) > 2 else axes


class SpatialLayer(Op):
    """An operator with the attribute `layout`. Its own methods only know channels-first."""

    @classmethod
    def parse(cls, attributes: Mapping[str, Any]) -> Op:  # type: ignore[override]
        layout = attributes.get("layout")
        if not isinstance(layout, str) or layout not in _RANKS:
            return super().parse(attributes)
        layer = super().parse({**attributes, "layout": f"NC{layout[1:-1]}"})
        values: dict[str, Any] = vars(layer) | {"layer": layer, "layout": layout}
        return ChannelsLast(**values)


class ChannelsLast(Op):
    """`layer`, with axis 1 of the data, the weight and the output moved to the end.

    It has the attributes of `layer` too.
    """

    floats_only = True

    layer: Op
    layout: str

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.layer.name

    @property
    def keeps_float16(self) -> bool:  # type: ignore[override]
        return self.layer.keeps_float16

    @cached_property
    def key(self) -> str:
        return self.layer.key + self.layout

    def __repr__(self) -> str:
        return f"{self.layer!r} as {self.layout}"

    def fields(self) -> Mapping[str, Field]:  # type: ignore[override]
        return self.layer.fields()

    def input_names(self) -> tuple[str, ...]:
        return self.layer.input_names()

    def parameter_shapes(self, data: Shape) -> Mapping[str, Shape]:
        if len(data) != _RANKS[self.layout]:
            raise MXNetError(f"data has shape {data}, but the layout is {self.layout}")
        shapes = self.layer.parameter_shapes(to_first(data))
        return {name: to_last(shape) for name, shape in shapes.items()}

    def infer_shape(self, *shapes: Shape) -> Shape:
        return to_last(self.layer.result_shapes(list(map(to_first, shapes)))[0])

    def shapes_from_output(self, output: Shape, *inputs: Shape | None) -> Mapping[str, Shape]:
        moved = (shape and to_first(shape) for shape in inputs)
        shapes = self.layer.shapes_from_output(to_first(output), *moved)
        return {name: to_last(shape) for name, shape in shapes.items()}

    def reference(self, *arrays: Array) -> Any:
        moved = (x.transpose(to_first(tuple(range(x.ndim)))) for x in arrays)
        return np.moveaxis(self.layer.reference(*moved), 1, -1)

    def gradient(
        self, F: Namespace[Any], grad: Any, inputs: list[Any], output: Any, needed: tuple[bool, ...]
    ) -> Any:
        def moved(x: Any, order: Any = to_first) -> Any:
            if x is None or len(x.shape) < 3:
                return x
            return F.transpose(x, axes=order(tuple(range(len(x.shape)))))

        operands = list(map(moved, inputs)), [moved(output)], [moved(grad)]
        return [moved(x, to_last) for x in input_gradients(F, self.layer, *operands, needed)]
