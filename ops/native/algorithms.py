"""Which of our convolutions suits a shape, and its parameters and packed weights."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from addback.core import _native
from addback.core.spec import Spec
from addback.core.steps import Tensor
from addback.core.types import Shape
from addback.ops.definitions.nn.convolution import Convolution
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.emit import Tensors
from addback.ops.lowering.kernel import Call, require
from addback.ops.native.sweep import Sweep, image_sizes

MAX_DEPTHWISE_TAPS = 128
SERIAL_FLOPS = 1 << 18  # less than it costs to wake the other threads

# Costs in multiply-adds, for the rule in `_tile_size`.
TRANSFORM = 10  # of one element of a tile, into or out of Winograd's form
STREAMING = 14  # of one weight, from main memory
PACKING = 30  # of one weight, on every run


class Algorithm(NamedTuple):
    name: str  # of the routines in ops/native/src/
    threads: int
    tile: int = 0  # m, in Winograd's F(m x m, 3x3)

    @property
    def detail(self) -> str:
        return f"winograd {self.tile}x{self.tile}" if self.tile else self.name

    def parameters(self, sweep: Sweep) -> dict[str, Any]:
        if not self.tile:
            return sweep.parameters() | {"threads": self.threads}
        return {
            "source": image_sizes(sweep.source),
            "target": image_sizes(sweep.target),
            "pad_y": -sweep.y.taps[0][0],
            "pad_x": -sweep.x.taps[0][0],
            "tile": self.tile,
            "threads": self.threads,
        }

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
        if self.name == "depthwise":  # it has no scratch memory to lay out for each thread
            del parameters["threads"]
        if self.tile:  # for the tiles that it computes directly
            parameters["view"] = packing.view()
        return _native.kernel(self.name, parameters, **operands)

    def packing(self, sweep: Sweep, weight: Shape, backward: bool) -> Packing:
        filters, channels = (weight[0], math.prod(weight[1:])), (weight[1], math.prod(weight[2:]))
        is_depthwise = self.name == "depthwise"
        depth, columns = (
            (filters, channels) if backward and not is_depthwise else (channels, filters)
        )
        taps = tuple(sweep.weight_taps(weight[3]))
        return Packing(*depth, *columns, taps, is_depthwise, self.tile)


class Packing(NamedTuple):
    """See WeightView in ops/native/src/weights.h."""

    depth: int
    depth_stride: int
    columns: int
    column_stride: int
    taps: tuple[int, ...]
    whole: bool
    tile: int

    def spec(self) -> Spec:
        unit = 1 if self.whole else _native.lanes
        matrix = self.depth * -(-self.columns // unit) * unit
        if self.tile:  # each matrix takes an odd number of cache lines
            return Spec(((self.tile + 2) ** 2, (-(-matrix // 16) | 1) * 16))
        return Spec((len(self.taps), matrix))

    def view(self) -> dict[str, Any]:
        return {name: x for name, x in self._asdict().items() if name not in ("whole", "tile")}

    def emit(self, builder: Builder, weights: Tensor, factors: Tensor | None, out: Tensor) -> None:
        parameters = self.view() | ({"tile": self.tile} if self.tile else {"whole": self.whole})
        name = "winograd_pack" if self.tile else "pack"
        step = _native.kernel(name, parameters, weights=weights, factors=factors, out=out)
        builder.helper(*step, "weights", "reorder")


def choose_algorithm(op: Convolution, data: Shape, call: Call) -> Algorithm:
    require(len(op.kernel) == 2, "no kernel for 1 or 3 spatial axes")
    threads = call.threads if op.flops(data) > SERIAL_FLOPS else 1
    if op.num_group > 1:
        require(
            op.num_group == data[1] == op.num_filter, "no kernel for groups of several channels"
        )
        require(math.prod(op.kernel) <= MAX_DEPTHWISE_TAPS, "the kernel is too large")
        return Algorithm("depthwise", threads)
    window = op.window
    suits_winograd = window[:3] == ((3, 3), (1, 1), (1, 1)) and max(window.before) <= 2
    tile = _tile_size(data[1], op.infer_shape(data), call.keeps_derived) if suits_winograd else 0
    return Algorithm("winograd" if tile else "direct", threads, tile)


def _tile_size(channels: int, output: Shape, packs_once: bool) -> int:
    """The cheapest of 4, 2 and 0 (direct). Larger tiles multiply less but have more weights."""
    images, filters, height, width = output
    padded_in, padded_out = (max(size, _native.lanes) for size in (channels, filters))

    def cost(tile: int) -> int:
        side = max(tile, 1)
        matrices = (tile + 2) ** 2 if tile else 9
        rows = images * -(-height // side) * -(-width // side)
        per_weight = max(rows, STREAMING) + (0 if packs_once else PACKING)
        transforms = TRANSFORM * rows * (padded_in + padded_out) if tile else 0
        return matrices * (channels * padded_out * per_weight + transforms)

    # With a few channels the transforms and the traffic of the tiles eat the gain.
    return min((0, 2, 4), key=cost) if min(channels, filters) >= 8 else 0
