"""Convolutions whose taps move by offsets that the network computes."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import Array, Shape
from addback.ops.definitions.nn.convolution import Convolution
from addback.ops.definitions.shared.sums import matrix_product
from addback.ops.operator import Field, Op
from addback.ops.registry import register


class _Samples(NamedTuple):
    """Arrays of (pixel of the output, deformable group, tap, channel or 1)."""

    rows: list[Array]  # of `_table`, for the corners top left, top right, bottom left, bottom right
    corners: list[Array]  # their values
    down: Array  # how far the point is from the first corner
    across: Array

    def weights(self) -> list[Array]:
        return [y * x for y in (1 - self.down, self.down) for x in (1 - self.across, self.across)]

    def values(self) -> Any:
        return sum(weight * corner for weight, corner in zip(self.weights(), self.corners))


@register("_contrib_DeformableConvolution")
class DeformableConvolution(Op):
    """A 2-D `Convolution` that reads each tap at a moved point, by bilinear interpolation.

    `offset` has the output's height and width, and the channels (num_deformable_group, *kernel, 2):
    the move down and the move to the right, for each group of the data's channels. A point before
    the first pixel, or a whole pixel past the last, gives 0. `workspace` has no effect.
    """

    inputs: ClassVar[tuple[str, ...]] = ("data", "offset", "weight", "bias")
    floats_only = True
    is_modulated: ClassVar[bool] = False

    kernel: tuple[int, ...]
    stride: tuple[int, ...] = ()
    dilate: tuple[int, ...] = ()
    pad: tuple[int, ...] = ()
    num_filter: int
    num_group: int = 1
    num_deformable_group: int = 1
    workspace: int = 1024
    no_bias: bool = False
    layout: str | None = None

    @property
    def rigid(self) -> Convolution:
        """What it computes where all offsets are 0."""
        names = "kernel", "stride", "dilate", "pad", "num_filter", "num_group"
        return Convolution(**{name: getattr(self, name) for name in names})

    @property
    def taps(self) -> int:
        return math.prod(self.kernel)

    def validate(self) -> None:
        if len(self.kernel) != 2:
            raise MXNetError(f"kernel is {self.kernel}, expected a height and a width")
        if self.num_deformable_group < 1:
            raise MXNetError(f"num_deformable_group is {self.num_deformable_group}, expected > 0")
        if self.layout not in (None, "NCHW"):
            raise MXNetError(f"layout is {self.layout!r}, expected 'NCHW'")
        self.rigid.validate()

    def input_names(self) -> tuple[str, ...]:
        return self.inputs[:-1] if self.no_bias else self.inputs

    def parameter_shapes(self, data: Shape) -> Mapping[str, Shape]:
        batch, _, *sizes = self.infer_shape(data)
        if data[1] % (groups := self.num_deformable_group):
            raise MXNetError(f"num_deformable_group ({groups}) does not divide {data[1]} channels")
        points = groups * self.taps
        moves = {"offset": (batch, 2 * points, *sizes), "mask": (batch, points, *sizes)}
        shapes = {**self.rigid.parameter_shapes(data), **moves}
        return {name: shapes[name] for name in self.input_names()[1:]}

    def infer_shape(self, data: Shape, *others: Shape) -> Shape:
        return self.rigid.infer_shape(data)

    def reference(self, *inputs: Array) -> Any:
        named = dict(zip(self.input_names(), inputs))
        values = self._samples(named["data"], named["offset"]).values() * self._mask(named)
        products = matrix_product(self._columns(values), self._filters(named["weight"]))
        output = products.swapaxes(0, 1).reshape(len(values), self.num_filter)
        return _as_images(output + named.get("bias", 0), self.infer_shape(inputs[0].shape))

    def backward(self, grad: Array, inputs: list[Array]) -> Any:
        named = dict(zip(self.input_names(), inputs))
        data, offset, weight = named["data"], named["offset"], named["weight"]
        samples, mask = self._samples(data, offset), self._mask(named)
        values, (a, b, c, d) = samples.values(), samples.corners
        rows = _as_rows(grad, self.num_group, self.num_filter // self.num_group).swapaxes(0, 1)
        for_columns = rows @ self._filters(weight).swapaxes(1, 2)
        pixels, groups, taps, width = values.shape
        for_values = for_columns.swapaxes(0, 1).reshape(pixels, groups, width, taps).swapaxes(2, 3)
        unmasked = for_values * mask
        for_table = np.zeros(self._table(data).shape)
        for where, share in zip(samples.rows, samples.weights()):
            np.add.at(for_table, where, unmasked * share)
        slopes = (
            (c - a) * (1 - samples.across) + (d - b) * samples.across,
            (b - a) * (1 - samples.down) + (d - c) * samples.down,
        )
        for_offset = np.stack([(unmasked * slope).sum(3) for slope in slopes], 3)
        found = {
            "data": _as_images(for_table[:-1], data.shape),
            "offset": _as_images(for_offset, offset.shape),
            "weight": matrix_product(rows.swapaxes(1, 2), self._columns(values * mask)),
            "bias": grad.sum((0, 2, 3), dtype=np.float64),
        }
        if self.is_modulated:
            found["mask"] = _as_images((for_values * values).sum(3), named["mask"].shape)
        return [found[name] for name in named]

    def _mask(self, named: Mapping[str, Array]) -> Any:
        groups = self.num_deformable_group
        return _as_rows(named["mask"], groups, self.taps, 1) if self.is_modulated else 1

    def _table(self, data: Array) -> Array:
        """A row for each pixel and deformable group, and a last one of zeros."""
        groups = self.num_deformable_group
        rows = _as_rows(data, groups, data.shape[1] // groups)
        return np.pad(rows.reshape(len(rows) * groups, rows.shape[2]), [(0, 1), (0, 0)])

    def _samples(self, data: Array, offset: Array) -> _Samples:
        groups, window, (height, width) = (
            self.num_deformable_group,
            self.rigid.window,
            data.shape[2:],
        )
        moves = _as_rows(offset, groups, self.taps, 2)
        image, *pixel = np.indices((len(data), *offset.shape[2:])).reshape(3, len(moves), 1, 1)
        tap = np.indices(self.kernel).reshape(2, self.taps)
        starts = [
            pixel[i] * window.stride[i] + tap[i] * window.dilate[i] - window.before[i]
            for i in (0, 1)
        ]
        ys, down = self._neighbours(starts[0], moves[..., 0], height)
        xs, across = self._neighbours(starts[1], moves[..., 1], width)
        group, table = np.arange(groups)[:, None], self._table(data)
        rows = [
            np.where((y < 0) | (x < 0), -1, ((image * height + y) * width + x) * groups + group)
            for y in ys
            for x in xs
        ]
        return _Samples(rows, [table[where] for where in rows], down[..., None], across[..., None])

    def _neighbours(self, start: Array, move: Array, size: int) -> tuple[list[Array], Array]:
        """The pixels on both sides of each point of an axis, or -1, and the second one's weight."""
        whole = np.floor(move)
        low, weight = start + whole.astype(np.float64), np.where(np.isinf(move), 0, move - whole)
        is_inside = (low >= 0) & (low < size)
        if self.is_modulated:
            is_inside |= (low == -1) & (weight > 0)
        high = np.where(low + 1 < size, low + 1, -1 if self.is_modulated else low)
        return [np.where(is_inside, x, -1).astype(np.intp) for x in (low, high)], weight

    def _columns(self, values: Array) -> Array:
        """As (group, pixel, channel and tap)."""
        depth = math.prod(values.shape[1:]) // self.num_group
        return values.swapaxes(2, 3).reshape(len(values), self.num_group, depth).swapaxes(0, 1)

    def _filters(self, weight: Array) -> Array:
        """As (group, channel and tap, filter)."""
        shape = self.num_group, self.num_filter // self.num_group, math.prod(weight.shape[1:])
        return weight.reshape(shape).swapaxes(1, 2)


@register("_contrib_ModulatedDeformableConvolution")
class ModulatedDeformableConvolution(DeformableConvolution):
    """`DeformableConvolution` in which each sample is multiplied by its value in `mask`.

    The channels of `mask` are (num_deformable_group, *kernel). The data is surrounded by zeros, so
    a sample fades out over the pixel beyond each edge. `workspace` and `im2col_step` do nothing.
    """

    inputs = ("data", "offset", "mask", "weight", "bias")
    is_modulated = True

    im2col_step: int = 64

    @classmethod
    def fields(cls) -> Mapping[str, Field]:
        fields = dict(super().fields())
        fields["layout"] = fields.pop("layout")  # the last of the positional arguments
        return fields


def _as_rows(images: Array, *channels: int) -> Array:
    """A row for each pixel, with its channels in this shape."""
    batch, _, height, width = images.shape
    return images.transpose(0, 2, 3, 1).reshape(batch * height * width, *channels)


def _as_images(rows: Array, shape: Shape) -> Array:
    return rows.reshape(shape[0], *shape[2:], shape[1]).transpose(0, 3, 1, 2)
