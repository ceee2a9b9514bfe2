"""Which way through an int8 layer is the fastest. Costs count float32 multiply-adds."""

from __future__ import annotations

import math
from typing import NamedTuple

from addback.core._native import has_vnni, lanes
from addback.ops.convolution_parts.sweep import Sweep
from addback.ops.lowering.kernel import Call, Unsupported
from addback.ops.native.algorithms import cost_of, streaming_cost

# The cost of a product of bytes and of 16-bit numbers, by the lanes of a vector. Without AVX2
# there is no instruction for either.
BYTE_PRODUCT = 0.25 if has_vnni else {4: 4.0, 8: 0.5, 16: 0.75}[lanes]
WORD_PRODUCT = 0.5 if has_vnni else {4: 4.0, 8: 0.65, 16: 1.0}[lanes]
GATHER = 1.0  # of one byte of a window
SHORTEST_RUN, SHORTEST_GROUP_RUN = 64, 120  # in bytes: a shorter one takes as long to gather
FINISH = 10  # of one sum, on its way to memory
TRANSFORM = 5  # of one element of a tile, into or out of Winograd's form
CONVERT = 12  # of one element to or from float32, through memory
PACKING = 300  # of one weight, where that is not kept
WIDE_GROUP = 32  # channels; with fewer, oneDNN's kernels for VNNI are faster than ours
# oneDNN on AMX multiplies faster, but all else takes it longer.
AMX_PRODUCT, AMX_FINISH = 0.09, 22
AMX_WEIGHT, AMX_WEIGHT_PER_IMAGE = 14, 8  # it fetches the weights anew for each image
AMX_START = 2e6  # in each thread
# With more channels, a sum times what Winograd's transforms multiply it by may not fit 32 bits.
MAX_CHANNELS = {2: 3640, 3: 3640, 4: 227}


class Way(NamedTuple):
    name: str  # "direct", "winograd", "depthwise" or "float32"
    tile: int = 0


def fastest_way(sweep: Sweep, call: Call, allows_floats: bool) -> Way:
    costs = costs_of_ways(sweep, call, allows_floats)
    return min(costs, key=costs.__getitem__)


def costs_of_ways(sweep: Sweep, call: Call, allows_floats: bool) -> dict[Way, float]:
    """Of those that are possible."""
    costs = {Way("direct"): _direct_cost(sweep, call)}
    costs |= {Way("winograd", n): _winograd_cost(sweep, n, call) for n in _possible_tiles(sweep)}
    if allows_floats:
        try:
            conversions = CONVERT * (math.prod(sweep.source) + math.prod(sweep.target))
            costs[Way("float32")] = cost_of(sweep, call) + conversions
        except Unsupported:
            pass
    return costs


def is_faster_on_amx(sweep: Sweep, call: Call) -> bool:
    """Than in any way of ours."""
    run, images, outputs = run_of(sweep), sweep.source[0], math.prod(sweep.target)
    depth = sweep.taps // run * _padded(run * sweep.source[1] // sweep.groups, 32)
    weights = depth * _padded(sweep.target[1] // sweep.groups, 16) * sweep.groups
    per_weight = (
        AMX_PRODUCT * outputs / sweep.target[1] + AMX_WEIGHT + AMX_WEIGHT_PER_IMAGE * images
    )
    cost = weights * per_weight + AMX_FINISH * outputs + AMX_START * call.threads
    return cost < min(costs_of_ways(sweep, call, True).values())


def run_of(sweep: Sweep) -> int:
    """How many taps of a row read bytes that lie side by side."""
    taps = sweep.axes[2].taps
    return len(taps) if sweep.groups == 1 and taps[-1][0] - taps[0][0] < len(taps) else 1


def _possible_tiles(sweep: Sweep) -> list[int]:
    z, y, x = sweep.axes
    is_plane = z.size == z.windows and list(z.taps) == [(0, 0)]
    if sweep.groups > 1 or not is_plane or any(len(a.taps) != 3 or a.step > 1 for a in (y, x)):
        return []
    return [tile for tile, most in MAX_CHANNELS.items() if sweep.source[1] <= most]


def _padded(size: int, unit: int) -> int:
    return -(-size // unit) * unit


def _per_weight(products: float, nbytes: int, weights: int, call: Call) -> float:
    """Weights that no cache holds arrive while the products of others are computed."""
    streaming = streaming_cost(call) / 4 * nbytes
    cost = products if nbytes * weights < 1 << 20 else max(products, streaming) + streaming / 4
    return cost + (0 if call.keeps_derived else PACKING)


def _direct_cost(sweep: Sweep, call: Call) -> float:
    run, pixels = run_of(sweep), math.prod(sweep.target) // sweep.target[1]
    depth = sweep.taps // run * _padded(run * sweep.source[1] // sweep.groups, 4)
    shortest = SHORTEST_GROUP_RUN if sweep.groups > 1 else SHORTEST_RUN
    gathered = sweep.taps // run * max(run * sweep.source[1] // sweep.groups, shortest)
    weights = depth * _padded(sweep.target[1] // sweep.groups, lanes) * sweep.groups
    moving = pixels * (GATHER * gathered * sweep.groups + FINISH * sweep.target[1])
    return weights * _per_weight(pixels * BYTE_PRODUCT, 1, weights, call) + moving


def _winograd_cost(sweep: Sweep, tile: int, call: Call) -> float:
    channels, filters = _padded(sweep.source[1], 2 * lanes), _padded(sweep.target[1], lanes)
    z, y, x = sweep.axes
    tiles = sweep.source[0] * z.size * y.tiles(tile) * x.tiles(tile)
    positions = (tile + 2) ** 2
    weights = positions * sweep.source[1] * filters
    transforms = TRANSFORM * tiles * positions * (channels + 4 * filters)
    return weights * _per_weight(tiles * WORD_PRODUCT, 2, weights, call) + transforms
