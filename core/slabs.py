"""Allocating many long-lived arrays side by side, so that they lie on huge pages."""

from __future__ import annotations

import numpy as np

from addback.core import _native
from addback.core.arena import ALIGNMENT
from addback.core.spec import Spec

SLAB = Spec((16 << 20,), np.dtype("uint8"))
MODEST_BYTES = 1 << 18  # a network with fewer weights should not hold a huge page


class Slabs:
    """A small network reads each weight once, and would miss the TLB on every ordinary page.

    The arrays of a slab share one version, and it is freed with the last of them.
    """

    def __init__(self) -> None:
        self._slab: _native.RawArray | None = None
        self._free = self._total = 0

    def allocate(self, spec: Spec) -> _native.RawArray:
        self._total += spec.nbytes
        if self._total < MODEST_BYTES or spec.nbytes > SLAB.nbytes // 2:
            return _native.RawArray(spec)
        if self._slab is None or spec.nbytes > self._free:
            self._slab, self._free = _native.RawArray(SLAB), SLAB.nbytes
        array = _native.view(_native.RawArray, self._slab, spec, SLAB.nbytes - self._free)
        self._free = (self._free - spec.nbytes) // ALIGNMENT * ALIGNMENT
        return array
