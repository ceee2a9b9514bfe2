"""Choosing where to clip: the Kullback-Leibler divergence that coarser bins give a histogram."""

from __future__ import annotations

from typing import Any

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import Array, Shape
from addback.ops.operator import Op
from addback.ops.registry import register

_UNSEEN = 1e-4  # the count of a level that holds nothing but clipped values


def divergences(counts: Array, cuts: Array) -> Array:
    """That of each row of `cuts`, whose rising bin numbers are the borders of its levels.

    What lies outside a row's first and last border is clipped into the outer bins. The result
    compares that histogram to one where each level spreads its own count over its occupied bins.
    """
    counts = counts.astype(np.float64)
    mass, occupied, entropy = (
        np.concatenate([[0], np.cumsum(x)]) for x in (counts, counts > 0, _x_log_x(counts))
    )
    own, bins = np.diff(mass[cuts]), np.diff(occupied[cuts])
    starts, stops = cuts[:, 0], cuts[:, -1]
    with_clipped, logs = own.copy(), entropy[stops] - entropy[starts]
    for level, outer, clipped in (0, starts, mass[starts]), (-1, stops - 1, mass[-1] - mass[stops]):
        with_clipped[:, level] += clipped
        bins[:, level] += (counts[outer] == 0) & (clipped > 0)
        logs += _x_log_x(counts[outer] + clipped) - _x_log_x(counts[outer])
    spread = np.maximum(own / np.maximum(bins, 1), _UNSEEN)
    found = (logs - (with_clipped * np.log(spread)).sum(1)) / mass[-1]
    found += np.log((spread * bins).sum(1) / mass[-1])
    return np.where(own.any(1), found, np.inf)


def _x_log_x(x: Array) -> Array:
    product: Array = x * np.log(np.where(x > 0, x, 1))
    return product


@register("_contrib_calibrate_entropy")
class CalibrateEntropy(Op):
    """The threshold at which clipping and quantizing a histogram loses the least information.

    `hist` has an odd number of bins, with 0 in the middle one, and `hist_edges` one more value.
    Each range around the middle is merged into `num_quantized_bins` levels of equal width, of which
    the last also takes the bins that are left. The outputs are the upper edge of the range with the
    least Kullback-Leibler divergence, and that divergence.
    """

    inputs = ("hist", "hist_edges")
    outputs = ("threshold", "divergence")
    floats_only = True
    differentiable = False

    num_quantized_bins: int = 255

    def validate(self) -> None:
        if self.num_quantized_bins < 3 or not self.num_quantized_bins % 2:
            raise MXNetError(f"num_quantized_bins is {self.num_quantized_bins}, expected 3, 5, ...")

    def infer_shape(self, hist: Shape, hist_edges: Shape) -> list[Shape]:
        if len(hist) != 1 or not hist[0] % 2 or hist[0] < self.num_quantized_bins:
            raise MXNetError(
                f"hist has shape {hist}, expected an odd number of bins, and at least "
                f"num_quantized_bins ({self.num_quantized_bins})"
            )
        if hist_edges != (hist[0] + 1,):
            raise MXNetError(f"hist_edges has shape {hist_edges}, expected {(hist[0] + 1,)}")
        return [(1,), (1,)]

    def reference(self, hist: Array, hist_edges: Array) -> Any:
        if not (np.isfinite(hist).all() and hist.min() >= 0 and hist.any()):
            raise MXNetError("hist must hold finite counts from 0 up, and not only zeros")
        if not np.isfinite(hist_edges).all():
            raise MXNetError("hist_edges must be finite")
        levels, middle = self.num_quantized_bins, len(hist) // 2
        reaches = np.arange(levels // 2, middle + 1)[:, None]
        cuts = middle - reaches + np.arange(levels + 1) * ((2 * reaches + 1) // levels)
        cuts[:, -1:] = middle + reaches + 1
        found = divergences(hist, cuts)
        best = found.argmin()
        return hist_edges[cuts[best, -1:]], found[best, None].clip(0).astype(hist.dtype)
