"""Which of our convolutions suits a shape, and its parameters and packed weights."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from addback.core import _native
from addback.core.spec import Spec
from addback.core.steps import Tensor
from addback.core.types import Shape
from addback.ops.convolution_parts.sweep import Axis, Sweep
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.emit import Tensors
from addback.ops.lowering.kernel import Call, require

MAX_DEPTHWISE_LINES = 128  # rows of taps
MIN_GROUP_WEIGHTS = 8  # for one tap; with fewer, the direct kernel is slower than oneDNN's
SERIAL_FLOPS = 1 << 18  # less than it costs to wake the other threads
MAX_TRANSFORMED_BYTES = 16 << 20  # of one layer's weights, to be kept wholly in Winograd's form
BLOCK_TILES = 64  # about as many share one late transform of the weights

# Costs in multiply-adds, for the rules in `_cost`.
TRANSFORM = 20  # of one element of a tile, into or out of Winograd's form
STRIDED_TRANSFORM = 35 if _native.lanes == 16 else TRANSFORM  # the same with stride 2
LATE_TRANSFORM = 4  # of one weight that is kept only half transformed
STREAMING = 7 * _native.lanes // 4  # of one weight, from main memory
STREAMING_THREADS = 4  # that fill the memory's bandwidth, so that with more a weight costs more
KEEPING = 6  # of one packed weight, for the memory that it takes
PACKING = 30  # of one weight, on every run


class Algorithm(NamedTuple):
    name: str  # of the routines in ops/native/src/
    threads: int
    tile: int = 0  # m, in Winograd's F(m x m, 3x3)
    transforms_late: bool = False  # see ops/native/src/winograd.cpp

    @property
    def detail(self) -> str:
        return f"winograd {self.tile}x{self.tile}" if self.tile else self.name.replace("_", " ")

    def parameters(self, sweep: Sweep) -> dict[str, Any]:
        tile = {"tile": self.tile, "stride": sweep.axes[2].step} if self.tile else {}
        return sweep.parameters() | tile | {"threads": self.threads}

    def convolve(
        self,
        sweep: Sweep,
        packing: Packing,
        limits: dict[str, float],
        adds: bool,
        *,
        out_pitch: int = 0,
        **operands: Tensor | None,
    ) -> tuple[_native.Routine, Tensors, Tensors]:
        """`out_pitch` counts the floats from one output pixel to the next, if they have gaps."""
        parameters = self.parameters(sweep) | limits | {"adds": adds}
        parameters["out_pitch"] = out_pitch or sweep.target[1]
        parameters |= packing.parameters() if self.tile else {}
        return _native.kernel(self.name, parameters, **operands)

    def packing(self, sweep: Sweep, weight: Shape, backward: bool) -> Packing:
        filters = weight[0] // sweep.groups, math.prod(weight[1:])
        channels = weight[1], math.prod(weight[2:])
        depth, columns = (filters, channels) if backward else (channels, filters)
        view = WeightView(sweep.groups, *depth, *columns, sweep.slots(weight[2:]))
        x = sweep.axes[2]
        return Packing(self.name, view, self.tile, x.step, len(x.taps), self.transforms_late)


class WeightView(NamedTuple):
    """See ops/native/src/weights.h."""

    groups: int
    depth: int
    depth_stride: int
    columns: int
    column_stride: int
    slots: tuple[int, ...]


class Packing(NamedTuple):
    algorithm: str
    view: WeightView
    tile: int
    stride: int
    width: int  # of the kernel
    transforms_late: bool

    def spec(self) -> Spec:
        view, unit = self.view, 1 if self.algorithm == "depthwise" else _native.lanes
        taps = len(view.slots) - view.slots.count(-1)
        matrix = view.groups * view.depth * -(-view.columns // unit) * unit
        if self.tile:  # each matrix takes an odd number of cache lines
            side, lines = self.tile + 2, -(-matrix * (taps // 9) // 16) | 1
            return Spec((side, 3 if self.transforms_late else side, lines * 16))
        if self.algorithm == "winograd_rows":  # 13 transformed rows, and the kernel's own
            return Spec((taps // 7 * (13 + 7), matrix))
        return Spec((taps, matrix))

    def parameters(self) -> dict[str, Any]:
        if self.algorithm == "winograd_rows":
            return self.view._asdict() | {"width": self.width}
        if not self.tile:
            return self.view._asdict()
        form = {"view": self.view._asdict(), "transforms_late": self.transforms_late}
        return form | {"tile": self.tile, "stride": self.stride}

    def emit(self, builder: Builder, weights: Tensor, factors: Tensor | None, out: Tensor) -> None:
        name, parameters = f"{self.algorithm}_pack", self.parameters()
        step = _native.kernel(name, parameters, weights=weights, factors=factors, out=out)
        builder.helper(*step, "weights", "reorder")


def choose_algorithm(sweep: Sweep, call: Call) -> Algorithm:
    (images, channels, *_), filters, (z, y, x) = sweep.source, sweep.target[1], sweep.axes
    group_size, pixels = channels // sweep.groups, images * z.windows * y.windows * x.windows
    flops = 2 * max(pixels, STREAMING) * sweep.taps * group_size * filters
    threads = call.threads if flops > SERIAL_FLOPS else 1
    if sweep.groups > 1:
        fits_vectors = channels == filters and _native.lanes % group_size == 0
        is_depthwise = fits_vectors and len(z.taps) * len(y.taps) <= MAX_DEPTHWISE_LINES
        is_wide = group_size * filters // sweep.groups >= MIN_GROUP_WEIGHTS
        require(is_depthwise or is_wide, "the groups are too narrow")
        return Algorithm("depthwise" if is_depthwise else "direct", threads)
    if _is_first_layer(sweep):
        return Algorithm("winograd_rows" if _tile_size(sweep, (4,), call) else "direct", threads)
    tiles = _possible_tiles(sweep)
    if tiles and (tile := _tile_size(sweep, tiles, call)) in tiles:
        return Algorithm("winograd", threads, tile, _transforms_late(sweep, tile, call))
    return Algorithm("direct", threads)


def cost_of(sweep: Sweep, call: Call) -> int:
    """That of the chosen algorithm, in multiply-adds."""
    algorithm = choose_algorithm(sweep, call)
    if algorithm.name == "depthwise":
        return 2 * math.prod(sweep.target) * sweep.taps * sweep.source[1] // sweep.groups
    if algorithm.name == "winograd_rows":
        return math.prod(sweep.target) * sweep.taps * sweep.source[1] * 3 // 4
    (images, channels, *image), (_, filters, *result) = sweep.source, sweep.target
    source, target = (
        (images, channels // sweep.groups, *image),
        (images, filters // sweep.groups, *result),
    )
    group = Sweep(source, target, 1, sweep.axes)
    return sweep.groups * _cost(group, algorithm.tile, algorithm.transforms_late, call)


def streaming_cost(call: Call) -> int:
    """That of one float32 weight from main memory, which the threads share."""
    return STREAMING * min(max(call.threads // STREAMING_THREADS, 1), 3)


def _is_first_layer(sweep: Sweep) -> bool:
    """See ops/native/src/winograd_rows.cpp."""
    _, y, x = sweep.axes
    has_no_gaps = all(axis.taps[-1][0] - axis.taps[0][0] < len(axis.taps) for axis in (y, x))
    return len(y.taps) == 7 and y.step == 2 and has_no_gaps and sweep.source[1] <= 16


def _possible_tiles(sweep: Sweep) -> tuple[int, ...]:
    _, y, x = sweep.axes
    if any(len(axis.taps) != 3 or axis.spacing > 1 for axis in (y, x)):
        return ()
    if y.step == x.step == 1:
        return 2, 4
    return (4,) if y.step == x.step == 2 and y.gap == x.gap == 1 else ()


def _tile_size(sweep: Sweep, tiles: tuple[int, ...], call: Call) -> int:
    """The cheapest of `tiles` and 0, which is the direct algorithm."""
    if _is_first_layer(sweep):
        z, y, x = sweep.axes
        depth = len(z.taps) * len(x.taps) * sweep.source[1]
        return 4 if min(y.windows, x.windows, depth) >= 12 else 0

    def cost(tile: int) -> int:
        return _cost(sweep, tile, tile > 0 and _transforms_late(sweep, tile, call), call)

    # With a few channels the transforms and the traffic of the tiles eat the gain.
    return min((0, *tiles), key=cost) if min(sweep.source[1], sweep.target[1]) >= 8 else 0


def _transforms_late(sweep: Sweep, tile: int, call: Call) -> bool:
    weights = (tile + 2) ** 2 * len(sweep.axes[0].taps) * sweep.source[1] * sweep.target[1]
    is_cheaper = _cost(sweep, tile, True, call) < _cost(sweep, tile, False, call)
    return is_cheaper or 4 * weights > MAX_TRANSFORMED_BYTES


def _cost(sweep: Sweep, tile: int, late: bool, call: Call) -> int:
    """Larger tiles multiply less, but have more weights to fetch, and to keep or to pack."""
    (images, channels, *_), (z, y, x) = sweep.source, sweep.axes
    padded_in, padded_out = (max(size, _native.lanes) for size in (channels, sweep.target[1]))
    planes = len(z.taps)
    if tile:
        down, across = y.tiles(tile), x.tiles(tile)
        rows, columns = _products_along(y, tile), _products_along(x, tile)
        positions, count = _side(tile, x.step) ** 2, images * z.windows
        # Under four tiles, the multipliers wait for their own results.
        products = max(count * rows * columns, 4 * positions)
        products += late * LATE_TRANSFORM * positions * -(-count * down * across // BLOCK_TILES)
        products, matrices = planes * products, planes * (tile + 2) * (3 if late else tile + 2)
        elements = positions * count * down * across * (planes * padded_in + padded_out)
    else:  # it skips a tap in the padding, but along a row only for several pixels at once
        along_row = x.products() + (3 * x.windows - x.products()) // 4
        products, matrices = images * z.products() * y.products() * along_row, sweep.taps
        elements = 0
    is_cached = channels * padded_out * matrices < 1 << 18
    per_weight = max(products, 0 if is_cached else streaming_cost(call) * matrices)
    per_weight += (KEEPING if call.keeps_derived else PACKING) * matrices
    transform = TRANSFORM if x.step == 1 else STRIDED_TRANSFORM
    return channels * padded_out * per_weight + transform * elements


def _side(tile: int, stride: int) -> int:
    """The inputs of a tile along one axis, which is also the number of its products."""
    return (tile - 1) * stride + 3


def _products_along(axis: Axis, tile: int) -> int:
    """Those of all tiles. A tile at the edge needs fewer."""
    gap, side = axis.gap, _side(tile, axis.step)
    whole, rest = divmod(axis.windows, tile * gap)
    edges = [len(range(first, rest, gap)) for first in range(min(rest, gap))]
    cut = sum(side if n == tile else side - 1 if axis.step == 1 else tile + n for n in edges)
    return whole * gap * side + cut
