"""Joining arrays, which may differ in dtype, and splitting them."""

from __future__ import annotations

import math
from typing import Any, ClassVar

from addback.core.errors import BadValue
from addback.core.types import Shape
from addback.ops.composite import Composite, cast
from addback.ops.definitions.numpy.promotion import Promoting, promoted
from addback.ops.definitions.numpy.reshaping import at_least
from addback.ops.definitions.shape.slicing import SplitV2
from addback.ops.definitions.shared.axes import normalize_axis
from addback.ops.definitions.shared.broadcasting import reshaped
from addback.ops.gradient import Namespace
from addback.ops.registry import register


class _Joining(Promoting):
    """Concatenates the inputs, each in its `part_shape`."""

    variadic = "num_args"

    num_args: int

    def validate(self) -> None:
        if self.num_args < 1:
            raise BadValue("takes at least one array")

    def part_shape(self, shape: Shape) -> Shape:
        return shape

    def joined(self, F: Namespace[Any], parts: list[Any]) -> Any:
        raise NotImplementedError

    def expand(self, F: Namespace[Any], *arrays: Any) -> Any:
        dtype = promoted(*(x.dtype for x in arrays))
        parts = [reshaped(F, cast(F, x, dtype), self.part_shape(x.shape)) for x in arrays]
        return self.joined(F, parts)


@register("_npi_concatenate")
class Concatenate(_Joining):
    """`np.concatenate`."""

    axis: int | None = 0

    def part_shape(self, shape: Shape) -> Shape:
        return (math.prod(shape),) if self.axis is None else shape

    def joined(self, F: Namespace[Any], parts: list[Any]) -> Any:
        return F.Concat(*parts, dim=self.axis or 0)


@register("_npi_stack")
class Stack(_Joining):
    """`np.stack`."""

    axis: int = 0

    def joined(self, F: Namespace[Any], parts: list[Any]) -> Any:
        return F.stack(*parts, axis=self.axis)


class _Along(_Joining):
    rank: ClassVar[int]  # the least that the parts get
    along: ClassVar[int]

    def part_shape(self, shape: Shape) -> Shape:
        return at_least(self.rank, shape)

    def joined(self, F: Namespace[Any], parts: list[Any]) -> Any:
        return F.Concat(*parts, dim=min(self.along, len(parts[0].shape) - 1))


@register("_npi_vstack")
class VStack(_Along):
    """`np.vstack`."""

    rank, along = 2, 0


@register("_npi_hstack")
class HStack(_Along):
    """`np.hstack`."""

    rank, along = 1, 1


@register("_npi_dstack")
class DStack(_Along):
    """`np.dstack`."""

    rank, along = 3, 2


@register("_npi_column_stack")
class ColumnStack(_Along):
    """`np.column_stack`."""

    along = 1

    def part_shape(self, shape: Shape) -> Shape:
        return shape if len(shape) > 1 else (math.prod(shape), 1)


def check_sections(sections: int, shape: Shape, axis: int) -> None:
    if sections and shape[normalize_axis(axis, shape)] % sections:
        raise BadValue(f"cannot split axis {axis} of {shape} into {sections} equal parts")


class _Splitting(Composite):
    indices: tuple[int, ...]
    axis: int = 1
    squeeze_axis: bool = False
    sections: int = 0

    def along(self, shape: Shape) -> int:
        raise NotImplementedError

    def split(self, axis: int = 0) -> SplitV2:
        return SplitV2(
            indices=self.indices, axis=axis, squeeze_axis=self.squeeze_axis, sections=self.sections
        )

    def validate(self) -> None:
        self.split().validate()

    def output_names(self) -> tuple[str, ...]:
        return self.split().output_names()

    def expand(self, F: Namespace[Any], data: Any) -> Any:
        axis = self.along(data.shape)
        check_sections(self.sections, data.shape, axis)
        return list(F.apply(self.split(axis), [data]))


@register("_npi_hsplit")
class HSplit(_Splitting):
    """`np.hsplit`."""

    def along(self, shape: Shape) -> int:
        return self.axis if len(shape) > 1 else 0


@register("_npi_dsplit")
class DSplit(_Splitting):
    """`np.dsplit`."""

    def along(self, shape: Shape) -> int:
        return self.axis
