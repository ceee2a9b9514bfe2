"""Pooling over regions of interest."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import Array, Shape
from addback.ops.definitions.shared.sums import accumulator
from addback.ops.definitions.vision.planes import (
    averaging_matrix,
    check_images,
    check_plane_size,
    neighbours,
    weighted_sums,
)
from addback.ops.operator import Op
from addback.ops.registry import register

MAX_SAMPLES = 2**22  # along one axis of one region


class RegionOp(Op):
    """Takes images and `rois`, whose rows are (image, x1, y1, x2, y2)."""

    inputs = ("data", "rois")
    floats_only = True
    no_gradient = ("rois",)

    def pooled_shape(self, channels: int) -> Shape:
        """The shape of one region's output."""
        raise NotImplementedError

    def infer_shape(self, data: Shape, rois: Shape) -> Shape:
        check_images("data", data)
        if len(rois) != 2 or rois[1] != 5:
            raise MXNetError(f"rois has shape {rois}, expected (regions, 5)")
        return (rois[0], *self.pooled_shape(data[1]))


def check_scale(scale: float) -> None:
    if not 0 < scale < np.inf:
        raise MXNetError(f"spatial_scale is {scale}, expected a positive number")


def finite_rows(rois: Array) -> Iterator[tuple[int, int, Array]]:
    """Each region's number, image and further values, unless its image is negative."""
    for number, roi in enumerate(rois):
        if (stray := roi[~np.isfinite(roi)]).size:
            raise MXNetError(f"row {number} of rois holds {stray[0]}, expected finite numbers")
        if int(roi[0]) >= 0:
            yield number, int(roi[0]), roi[1:]


def _regions(rois: Array) -> Iterator[tuple[int, int, Array]]:
    """As `finite_rows`, with the values as [[y1, y2], [x1, x2]]."""
    return ((number, image, x.reshape(2, 2).T[::-1]) for number, image, x in finite_rows(rois))


def rounded(values: Array) -> Any:
    """Halves go away from zero."""
    return np.trunc(values + np.copysign(0.5, values, dtype=np.float64)).astype(values.dtype)


def _bins(edges: Array, size: int, offset: Any = 0) -> tuple[Array, Array]:
    """The first pixel of each bin between these edges, and the one after its last."""
    starts, ends = np.floor(edges[:-1]) + offset, np.ceil(edges[1:]) + offset
    return starts.clip(0, size).astype(np.intp), ends.clip(0, size).astype(np.intp)


@register("ROIPooling")
class ROIPooling(RegionOp):
    """The maximum in each of `pooled_size` bins of each region.

    A row of `rois` is (image, x1, y1, x2, y2). Its corners are multiplied by `spatial_scale` and
    rounded, and both are inside the region. Bins outside the data give 0, as does a region whose
    image does not exist. The first maximum of a bin gets the gradient, and `rois` gets none.
    """

    pooled_size: tuple[int, ...]
    spatial_scale: float

    def validate(self) -> None:
        check_plane_size("pooled_size", self.pooled_size)
        check_scale(self.spatial_scale)

    def pooled_shape(self, channels: int) -> Shape:
        return (channels, *self.pooled_size)

    def reference(self, data: Array, rois: Array) -> Any:
        output = np.zeros(self.infer_shape(data.shape, rois.shape), data.dtype)
        pixels = _pixel_rows(data)
        for number, members, is_filled in self._members(data.shape, rois):
            largest = pixels.take(members, 0).max(0)
            output[number] = np.where(is_filled, largest, 0).transpose(2, 0, 1)
        return output

    def backward(self, grad: Array, data: Array, rois: Array) -> Any:
        pixels, channels = _pixel_rows(data), data.shape[1]
        result = np.zeros(pixels.size, accumulator(grad.dtype, grad.size // max(channels, 1)))
        for number, members, is_filled in self._members(data.shape, rois):
            best = pixels.take(members, 0).argmax(0)
            winners = np.take_along_axis(members.transpose(1, 2, 0), best, 2)
            shares = np.where(is_filled, grad[number].transpose(1, 2, 0), 0).astype(result.dtype)
            np.add.at(result, (winners * channels + np.arange(channels)).ravel(), shares.ravel())
        return result.reshape(len(data), *data.shape[2:], channels).transpose(0, 3, 1, 2)

    def _members(self, data: Shape, rois: Array) -> Iterator[tuple[int, Array, Array]]:
        """Each region's number, its bins' (member, row, column) pixels, and which bins have any."""
        batch, _, height, width = data
        for number, image, spans in _regions(rois):
            if image < batch:
                spans = rounded(spans * rois.dtype.type(self.spatial_scale))
                rows, has_rows = _bin_pixels(spans[0], self.pooled_size[0], height)
                columns, has_columns = _bin_pixels(spans[1], self.pooled_size[1], width)
                members = (image * height + rows[:, None, :, None]) * width + columns[:, None]
                is_filled = np.outer(has_rows, has_columns)[..., None]
                yield number, members.reshape(-1, *self.pooled_size), is_filled


def _pixel_rows(data: Array) -> Array:
    """A row of channels for each pixel, so that fetching a pixel is one copy."""
    batch, channels, height, width = data.shape
    rows = np.ascontiguousarray(data.transpose(0, 2, 3, 1))
    return rows.reshape(batch * height * width, channels)


def _bin_pixels(span: Array, bins: int, size: int) -> tuple[Array, Array]:
    """The (member, bin) pixels of one axis, the last repeated in short bins; which have any."""
    length = np.maximum(span[1:] - span[:1] + 1, 1)
    starts, ends = _bins(np.arange(bins + 1, dtype=span.dtype) * (length / bins), size, span[0])
    steps = np.arange(max((ends - starts).max(), 1))[:, None]
    return np.minimum(starts + steps, ends - 1).clip(0), ends > starts


class RegionAverage(RegionOp):
    """Each bin is a weighted sum of pixels, whose weights are a row's times a column's."""

    def axis_weights(self, span: Array, bins: int, size: int) -> Array:
        """The (bin, pixel) weights along one axis, for a region from span[0] to span[1]."""
        raise NotImplementedError

    def bin_channels(self, pooled: Shape) -> Array | None:
        """The input channel of each output element of a region. None: the same channel."""
        raise NotImplementedError

    def reference(self, data: Array, rois: Array) -> Any:
        output = np.zeros(self.infer_shape(data.shape, rois.shape), data.dtype)
        channels = self.bin_channels(output.shape[1:])
        for number, planes, rows, columns in self._crops(data, rois):
            if channels is None:
                output[number] = weighted_sums(rows, planes, columns.T)
            else:
                sums = weighted_sums(rows[:, None, None], planes[channels], columns[..., None])
                output[number] = sums[..., 0, 0]
        return output

    def backward(self, grad: Array, rois: Array, shapes: tuple[Shape, ...]) -> Any:
        # A pixel gets a term from each region, or from each bin if bins share a channel.
        channels = self.bin_channels(grad.shape[1:])
        terms = len(grad) * (1 if channels is None else grad.shape[2] * grad.shape[3])
        result = np.zeros(shapes[0], accumulator(grad.dtype, terms))
        for number, planes, rows, columns in self._crops(result, rois):
            if channels is None:
                planes += weighted_sums(rows.T, grad[number], columns)
            else:
                each = grad[number, ..., None, None]
                shares = weighted_sums(rows[:, None, :, None], each, columns[:, None])
                np.add.at(planes, channels, shares)
        return result

    def _crops(self, data: Array, rois: Array) -> Iterator[tuple[int, Array, Array, Array]]:
        """Each region's number, a view of the pixels that it reads, and their axis weights."""
        bins = self.pooled_shape(data.shape[1])[1:]
        for number, image, spans in _regions(rois):
            if image >= len(data):
                raise MXNetError(f"row {number} of rois names image {image} of {len(data)}")
            rows, columns = map(self.axis_weights, spans, bins, data.shape[2:])
            ys, xs = _used(rows), _used(columns)
            rows, columns = rows[:, ys], columns[:, xs]
            terms = max(rows.shape[1] // bins[0], columns.shape[1] // bins[1], *bins)
            dtype = accumulator(rows.dtype, terms)
            yield number, data[image, :, ys, xs], rows.astype(dtype), columns.astype(dtype)


def _used(weights: Array) -> slice:
    pixels = np.flatnonzero(weights.any(0))
    return slice(pixels[0], pixels[-1] + 1) if pixels.size else slice(0)


@register("_contrib_ROIAlign")
class ROIAlign(RegionAverage):
    """The mean of bilinear samples in each of `pooled_size` bins of each region.

    A row of `rois` is (image, x1, y1, x2, y2), and gives zeros if its image is negative. Corners
    are multiplied by `spatial_scale`. With `aligned` they move back half a pixel, and without it
    a region is at least one pixel wide. A bin has `sample_ratio` samples along each axis, or if
    that is not positive, one for each pixel of its length. With `position_sensitive`, each bin has
    its own input channel, so the output has channels / bins of them. `rois` gets no gradient.
    """

    pooled_size: tuple[int, ...]
    spatial_scale: float
    sample_ratio: int = -1
    position_sensitive: bool = False
    aligned: bool = False

    def validate(self) -> None:
        check_plane_size("pooled_size", self.pooled_size)
        check_scale(self.spatial_scale)

    def pooled_shape(self, channels: int) -> Shape:
        bins = self.pooled_size[0] * self.pooled_size[1] if self.position_sensitive else 1
        if channels % bins:
            raise MXNetError(
                f"data has {channels} channels, but position_sensitive needs a multiple of {bins}"
            )
        return (channels // bins, *self.pooled_size)

    def bin_channels(self, pooled: Shape) -> Array | None:
        return np.arange(np.prod(pooled)).reshape(pooled) if self.position_sensitive else None

    def axis_weights(self, span: Array, bins: int, size: int) -> Array:
        scaled = span * self.spatial_scale - 0.5 * self.aligned
        start, end = span.tolist()
        if self.aligned and end < start:
            raise MXNetError(f"a region in rois ends at {end:.8g}, before its start at {start:.8g}")
        step = np.maximum(np.diff(scaled), 0 if self.aligned else 1) / bins
        wanted = self.sample_ratio if self.sample_ratio > 0 else np.ceil(step[0])
        if not wanted * bins <= MAX_SAMPLES:
            raise MXNetError(
                f"a region in rois from {start:.8g} to {end:.8g} needs over {MAX_SAMPLES} samples"
            )
        samples = int(wanted)
        owners = np.arange(bins, dtype=span.dtype)[:, None]
        offsets = (np.arange(samples, dtype=span.dtype) + 0.5) * step / samples
        points = scaled[:1] + owners * step + offsets
        low, high, weight = neighbours(points, size)
        shares = ((points >= -1) & (points <= size)) / samples
        firsts = np.arange(bins)[:, None] * size
        weights = np.bincount(
            np.ravel([firsts + low, firsts + high]),
            np.ravel([shares * (1 - weight), shares * weight]),
            bins * size,
        )
        return weights.reshape(bins, size).astype(span.dtype)


@register("_contrib_PSROIPooling")
class PSROIPooling(RegionAverage):
    """The mean in each of `pooled_size` x `pooled_size` bins of a region, from its own channels.

    The channels are (output_dim, group_size, group_size), and a bin reads the group at its spot
    in the region. A `group_size` of 0 means `pooled_size`. A row of `rois` is (image, x1, y1, x2,
    y2), and gives zeros if its image is negative. Corners are rounded and then multiplied by
    `spatial_scale`. Bins outside the data give 0. `rois` gets no gradient.
    """

    spatial_scale: float
    output_dim: int
    pooled_size: int
    group_size: int = 0

    @property
    def groups(self) -> int:
        return self.group_size or self.pooled_size

    def validate(self) -> None:
        check_scale(self.spatial_scale)
        if min(self.output_dim, self.pooled_size, self.groups) < 1:
            raise MXNetError(f"output_dim, pooled_size and group_size must be positive in {self!r}")

    def pooled_shape(self, channels: int) -> Shape:
        if channels != (expected := self.output_dim * self.groups**2):
            raise MXNetError(
                f"data has {channels} channels, expected output_dim * group_size**2 = {expected}"
            )
        return (self.output_dim, self.pooled_size, self.pooled_size)

    def bin_channels(self, pooled: Shape) -> Array | None:
        group = np.arange(self.pooled_size) * self.groups // self.pooled_size
        channels = np.arange(self.output_dim * self.groups**2).reshape(-1, self.groups, self.groups)
        return channels[:, group[:, None], group]

    def axis_weights(self, span: Array, bins: int, size: int) -> Any:
        scaled = (rounded(span) + np.arange(2, dtype=span.dtype)) * self.spatial_scale
        step = np.maximum(np.diff(scaled), 0.1) / bins
        starts, ends = _bins(np.arange(bins + 1, dtype=span.dtype) * step + scaled[:1], size)
        return averaging_matrix(starts, ends, size, span.dtype)
