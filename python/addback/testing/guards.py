"""Arrays in every layout, inside guard margins, with a NumPy model of what they should hold."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np

from addback.core import _native
from addback.core.entries import Entries
from addback.core.errors import MXNetError
from addback.core.spec import CSR, ROW_SPARSE
from addback.core.types import Array, DType, Shape
from addback.ndarray import NDArray, from_numpy
from addback.testing.comparison import Tolerance, mismatch

TAGS = {
    "channels last": {2: "ba", 3: "nwc", 4: "nhwc", 5: "ndhwc"},
    "blocks of 8": {3: "nCw8c", 4: "nChw8c", 5: "nCdhw8c"},
    "blocks of 16": {3: "nCw16c", 4: "nChw16c", 5: "nCdhw16c"},
}
VIEWS = ("byte range", "no byte range")
LAYOUTS = ("default", *TAGS, *VIEWS)
SPARSE = (ROW_SPARSE, CSR)  # they count as layouts too, but have no views and no margins
MARGIN = 19  # more than a vector's lanes, and odd so that a view is not aligned
GUARD = 91  # finite, or adding to it would go unseen


def copied(values: Array) -> NDArray:
    return from_numpy(values, zero_copy=False)


def poison(shape: Shape, dtype: DType | str) -> Array:
    """Values that spoil any result computed from them."""
    return np.full(shape, np.nan if np.dtype(dtype).kind == "f" else 113, dtype)


def thinned(values: Array, turn: int = 0) -> Array:
    """With every third row and every fourth element zero. `turn` decides which."""
    thin = values.copy()
    if thin.ndim:
        thin[(turn + 1) % 3 :: 3] = 0
        thin.reshape(-1)[(turn + 3) % 4 :: 4] = 0
    return thin


def applies(layout: str, shape: Shape) -> bool:
    """Whether an array of this shape is any different in this layout."""
    if layout in SPARSE:
        return len(shape) == 2 if layout == CSR else len(shape) > 0
    return layout not in TAGS or (len(shape) in TAGS[layout] and 0 not in shape)


class Memory:
    """One allocation, with room for `size` elements from position `first` on.

    With a tag the arrays are whole rows like those of `shape`, and the margins are rows too.
    """

    def __init__(
        self, layout: str, shape: Shape, dtype: DType, size: int, guard: Array | int
    ) -> None:
        whole: Shape
        tag, self.first, whole = "default", 0, (size,)
        if layout in VIEWS:
            self.first, whole = MARGIN, (size + 2 * MARGIN,)
            if layout == "no byte range":
                tag, whole = "nChw8c", (1, 3, 2, -(-whole[0] // 6))
        elif layout in TAGS and applies(layout, shape):
            tag, self.first = TAGS[layout][len(shape)], math.prod(shape[1:])
            whole = (size // self.first + 2, *shape[1:])
        self.model = np.full(math.prod(whole), guard, dtype)
        self.tag, self.whole = tag, whole
        self.written: list[tuple[slice, Array, Tolerance]] = []

    @cached_property
    def base(self) -> NDArray:
        plain = copied(self.model.reshape(self.whole))
        return plain if self.tag == "default" else plain.to_layout(self.tag)

    def fault(self) -> str | None:
        """How the memory differs from the model, or None."""
        found = self.base.asnumpy().ravel()
        if self.tag != "default":
            size = self.base._spec.nbytes // found.itemsize
            stored = _native.as_numpy(self.base, found.dtype, (size,), False)
            if np.count_nonzero(stored) != np.count_nonzero(found):
                return "the padding of its blocks is not zero"
        for span, values, tolerance in self.written:
            if fault := mismatch(found[span], values.ravel(), tolerance):
                return fault
            found[span] = self.model[span]
        if found.tobytes() != self.model.tobytes():
            return f"changed where nothing may be written: {mismatch(found, self.model, 0)}"
        return None


class SparseMemory(Memory):
    """A sparse array that stores what is not zero in its model."""

    def __init__(self, stype: str, shape: Shape, dtype: DType) -> None:
        super().__init__("default", shape, dtype, math.prod(shape), 0)
        self.stype, self.whole = stype, shape

    @cached_property
    def base(self) -> NDArray:
        self.model[self.model == 0] = 0  # the sign of a zero is not stored
        return NDArray._of_entries(Entries.of_dense(self.model.reshape(self.whole), self.stype))

    def fault(self) -> str | None:
        if self.base.stype != self.stype:
            return f"is {self.base.stype} now, and was {self.stype}"
        try:
            self.base._entries().checked()
        except MXNetError as error:
            return str(error)
        return super().fault()


class Guarded:
    """An array in a `Memory`. Make all that share one before using the `array` of any."""

    def __init__(self, memory: Memory, values: Array, shift: int = 0) -> None:
        self.memory, self.shape = memory, values.shape
        self.span = slice(memory.first + shift, memory.first + shift + values.size)
        memory.model[self.span] = values.ravel()

    @cached_property
    def array(self) -> NDArray:
        if isinstance(self.memory, SparseMemory):
            return self.memory.base
        return self.memory.base._view(self.shape, self.span.start)

    def expect(self, req: str, values: Array, tolerance: Tolerance) -> None:
        """Note that `values` are about to be committed here under `req`."""
        if req == "add":
            values = self.memory.model[self.span].reshape(self.shape) + values
        if req != "null":
            self.memory.written.append((self.span, np.asarray(values), tolerance))


def guarded(values: Array, layout: str, is_input: bool = False) -> Guarded:
    """`values` in memory of their own. An input's margins are poison, to expose stray reads."""
    if layout in SPARSE and applies(layout, values.shape):
        return Guarded(SparseMemory(layout, values.shape, values.dtype), values)
    guard = poison((), values.dtype) if is_input else GUARD
    return Guarded(Memory(layout, values.shape, values.dtype, values.size, guard), values)


def guarded_overlapping(
    source: Array, target: Array, layout: str, shift: int
) -> tuple[Guarded, Guarded]:
    """Both in one memory, `target` starting `shift` elements (rows, with a tag) after `source`."""
    shift *= math.prod(source.shape[1:]) if layout in TAGS else 1
    size = max(source.size, target.size) + abs(shift)
    memory = Memory(layout, source.shape, source.dtype, size, GUARD)
    guarded_target = Guarded(memory, target, max(shift, 0))
    return Guarded(memory, source, max(-shift, 0)), guarded_target


def memory_faults(named: Mapping[str, Guarded]) -> Iterator[str]:
    """What is wrong with the memory of these arrays, which are given by name."""
    for memory, name in {array.memory: name for name, array in named.items()}.items():
        if fault := memory.fault():
            yield f"{name}: {fault}"
