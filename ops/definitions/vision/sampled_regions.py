"""Pooling over regions whose bins are turned or moved, by bilinear samples."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import Array, Shape
from addback.ops.definitions.vision.planes import check_images, check_plane_size, neighbours
from addback.ops.definitions.vision.regions import check_scale, finite_rows, rounded
from addback.ops.operator import Op
from addback.ops.registry import register

MAX_SAMPLES = 2**22  # of one region


class _Bins(NamedTuple):
    """The samples of one region. Arrays broadcast to (channel, row, column, sample)."""

    number: int
    image: int
    channels: Array
    ys: Array
    xs: Array
    shares: Array  # of each sample in its bin: 0 for one that does not count

    def corners(self, data: Shape) -> Iterator[tuple[Any, Array, Array, Array]]:
        """Each corner's index into the data, its weight, and the weight's slopes in y and x."""
        top, bottom, down = neighbours(self.ys, data[2])
        left, right, across = neighbours(self.xs, data[3])
        for y, along_y, sign_y in (top, 1 - down, -1), (bottom, down, 1):
            for x, along_x, sign_x in (left, 1 - across, -1), (right, across, 1):
                index = self.image, self.channels, y, x
                yield index, along_y * along_x, sign_y * along_x, along_y * sign_x

    def weighted(self, values: Any) -> Array:
        return np.where(self.shares == 0, 0, values * self.shares)


class SampledRegions(Op):
    floats_only = True
    no_gradient = ("rois",)

    def bins(self, data: Shape, *others: Array) -> Iterator[_Bins]:
        raise NotImplementedError

    def reference(self, data: Array, *others: Array) -> Any:
        output = np.zeros(self.result_shapes([x.shape for x in (data, *others)])[0], data.dtype)
        for bins in self.bins(data.shape, *others):
            samples = sum(data[index] * weight for index, weight, *_ in bins.corners(data.shape))
            output[bins.number] = bins.weighted(samples).sum(3)
        return output

    def data_gradient(self, grad: Array, data: Shape, *others: Array) -> Array:
        result = np.zeros(data)
        for bins in self.bins(data, *others):
            shares = bins.weighted(grad[bins.number, ..., None])
            for index, weight, *_ in bins.corners(data):
                np.add.at(result, index, shares * weight)
        return result


def _check_rois(data: Shape, rois: Shape, columns: int) -> None:
    check_images("data", data)
    if len(rois) != 2 or rois[1] != columns:
        raise MXNetError(f"rois has shape {rois}, expected (regions, {columns})")


def _regions(rois: Array, batch: int) -> Iterator[tuple[int, int, Array]]:
    for number, image, roi in finite_rows(rois):
        if image >= batch:
            raise MXNetError(f"row {number} of rois names image {image} of {batch}")
        yield number, image, roi


def _grid(bins: Shape, samples: Shape) -> tuple[Array, Array, Array, Array]:
    """The row and column of each bin, and those of each sample within its bin."""
    if bins[0] * bins[1] * samples[0] * samples[1] > MAX_SAMPLES:
        raise MXNetError(f"a region in rois needs over {MAX_SAMPLES} samples")
    down, across = np.indices(samples).reshape(2, -1)
    return np.arange(bins[0])[:, None, None], np.arange(bins[1])[:, None], down, across


@register("_contrib_RROIAlign")
class RROIAlign(SampledRegions):
    """`ROIAlign` for turned regions: a row of `rois` is (image, x, y, width, height, degrees).

    The centre (x, y) and the sizes are multiplied by `spatial_scale`, and the region is turned
    anticlockwise about its centre. A bin has `sampling_ratio` samples along each axis, or if that
    is not positive, one for each pixel of its length. A row with a negative image gives zeros.
    `rois` gets no gradient.
    """

    inputs = ("data", "rois")

    pooled_size: tuple[int, ...]
    spatial_scale: float
    sampling_ratio: int = -1

    def validate(self) -> None:
        check_plane_size("pooled_size", self.pooled_size)
        check_scale(self.spatial_scale)

    def infer_shape(self, data: Shape, rois: Shape) -> Shape:
        _check_rois(data, rois, 6)
        return (rois[0], data[1], *self.pooled_size)

    def bins(self, data: Shape, *others: Array) -> Iterator[_Bins]:
        channels = np.arange(data[1]).reshape(-1, 1, 1, 1)
        for number, image, roi in _regions(others[0], data[0]):
            x, y, width, height = np.maximum(roi[:4] * self.spatial_scale, [-np.inf] * 2 + [1] * 2)
            steps = height / self.pooled_size[0], width / self.pooled_size[1]
            ratio = self.sampling_ratio
            lengths = np.minimum(np.ceil(steps), MAX_SAMPLES + 1)  # scaling may have overflowed
            counts = tuple(ratio if ratio > 0 else int(length) for length in lengths)
            row, column, down, across = _grid(self.pooled_size, counts)
            v = (row + (down + 0.5) / counts[0]) * steps[0] - height / 2
            u = (column + (across + 0.5) / counts[1]) * steps[1] - width / 2
            cos, sin = (f(np.radians(float(roi[4]))) for f in (np.cos, np.sin))
            ys, xs = y + v * cos - u * sin, x + u * cos + v * sin
            is_inside = (ys >= -1) & (ys <= data[2]) & (xs >= -1) & (xs <= data[3])
            ys, xs = np.where(is_inside, (ys, xs), 0)  # after an overflow, some are NaN
            yield _Bins(number, image, channels, ys, xs, is_inside / down.size)

    def backward(self, grad: Array, rois: Array, shapes: tuple[Shape, ...]) -> Any:
        return self.data_gradient(grad, shapes[0], rois)


@register("_contrib_DeformablePSROIPooling")
class DeformablePSROIPooling(SampledRegions):
    """`PSROIPooling` whose bins move, and average `sample_per_part` squared bilinear samples.

    `trans` is (regions, 2 * classes, part_size, part_size): for each class, an equal share of
    `output_dim`, the moves to the right and down, in units of `trans_std` times the region's size.
    A `part_size` of 0 means `pooled_size`. With `no_trans` nothing moves. Samples over half a pixel
    outside the data do not count. `rois` gets no gradient.
    """

    inputs = ("data", "rois", "trans")

    spatial_scale: float
    output_dim: int
    group_size: int
    pooled_size: int
    part_size: int = 0
    sample_per_part: int = 1
    trans_std: float = 0.0
    no_trans: bool = False

    @property
    def parts(self) -> int:
        return self.part_size or self.pooled_size

    def validate(self) -> None:
        check_scale(self.spatial_scale)
        for name in ("output_dim", "group_size", "pooled_size", "parts", "sample_per_part"):
            if (value := getattr(self, name)) < 1:
                raise MXNetError(f"{name} is {value}, expected at least 1")

    def input_names(self) -> tuple[str, ...]:
        return self.inputs[:2] if self.no_trans else self.inputs

    def parameter_shapes(self, data: Shape) -> Mapping[str, Shape]:
        check_images("data", data)
        if data[1] != (expected := self.output_dim * self.group_size**2):
            raise MXNetError(
                f"data has {data[1]} channels, expected output_dim * group_size**2 = {expected}"
            )
        return {}

    def infer_shape(self, data: Shape, rois: Shape, trans: Shape | None = None) -> Shape:
        _check_rois(data, rois, 5)
        if trans is not None and not (
            trans[2:] == (self.parts, self.parts)
            and trans[0] >= rois[0]
            and trans[1] > 0
            and trans[1] % 2 == self.output_dim * 2 % trans[1] == 0
        ):
            raise MXNetError(
                f"trans has shape {trans}, expected ({rois[0]}, 2 * classes, {self.parts}, "
                f"{self.parts}) with classes that divide output_dim ({self.output_dim})"
            )
        return (rois[0], self.output_dim, self.pooled_size, self.pooled_size)

    def bins(self, data: Shape, *others: Array) -> Iterator[_Bins]:
        rois, *trans = others
        pooled, count, groups = self.pooled_size, self.sample_per_part, self.group_size
        row, column, down, across = _grid((pooled, pooled), (count, count))
        outputs = np.arange(self.output_dim).reshape(-1, 1, 1, 1)
        channels = (outputs * groups + row * groups // pooled) * groups + column * groups // pooled
        for number, image, roi in _regions(rois, data[0]):
            (left, top), (width, height) = self._box(roi)
            ys = top + (row + down / count) * height / pooled
            xs = left + (column + across / count) * width / pooled
            if trans:
                if not np.isfinite(moves := trans[0][number]).all():
                    raise MXNetError(f"row {number} of trans is not finite")
                xs = xs + moves[self._moves(len(moves), 0)][..., None] * self.trans_std * width
                ys = ys + moves[self._moves(len(moves), 1)][..., None] * self.trans_std * height
            counts = (ys >= -0.5) & (ys <= data[2] - 0.5) & (xs >= -0.5) & (xs <= data[3] - 0.5)
            shares = counts / np.maximum(counts.sum(-1, keepdims=True), 1)
            yield _Bins(number, image, channels, ys, xs, shares)

    def backward(self, grad: Array, data: Array, rois: Array, trans: Array | None) -> Any:
        if trans is None:
            return self.data_gradient(grad, data.shape, rois)
        for_trans = np.zeros(trans.shape)
        for bins in self.bins(data.shape, rois, trans):
            corners = [(data[index], x, y) for index, _, y, x in bins.corners(data.shape)]
            for axis, size in enumerate(self._box(rois[bins.number, 1:])[1]):
                slopes = sum(corner[0] * corner[1 + axis] for corner in corners)
                terms = bins.weighted(slopes).sum(3) * grad[bins.number] * self.trans_std * size
                np.add.at(for_trans[bins.number], self._moves(trans.shape[1], axis), terms)
        return self.data_gradient(grad, data.shape, rois, trans), for_trans

    def _box(self, roi: Array) -> tuple[Array, Array]:
        """The first corner and the size, each as (x, y)."""
        first, last = rounded(roi).astype(np.float64).reshape(2, 2)
        scale = self.spatial_scale
        return first * scale - 0.5, np.maximum((last + 1 - first) * scale, 0.1)

    def _moves(self, channels: int, axis: int) -> Any:
        """The index into a region's `trans` for each of its outputs. Axis 0 is x."""
        classes = np.arange(self.output_dim) * (channels // 2) // self.output_dim
        part = np.arange(self.pooled_size) * self.parts // self.pooled_size
        return 2 * classes[:, None, None] + axis, part[:, None], part
