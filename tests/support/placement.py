"""Arrays in every layout, inside guard margins, with a NumPy model of what they should hold."""

import math

import numpy as np
from support.comparison import mismatch

import addback as mx
from addback.core import _native

TAGS = {
    "channels last": {2: "ba", 3: "nwc", 4: "nhwc", 5: "ndhwc"},
    "blocks of 8": {3: "nCw8c", 4: "nChw8c", 5: "nCdhw8c"},
    "blocks of 16": {3: "nCw16c", 4: "nChw16c", 5: "nCdhw16c"},
}
VIEWS = ("byte range", "no byte range")
LAYOUTS = ("default", *TAGS, *VIEWS)
MARGIN = 19  # more than a vector's lanes, and odd so that a view is not aligned
GUARD = 91  # finite, or adding to it would go unseen


def poison(shape, dtype):
    """Values that spoil any result computed from them."""
    return np.full(shape, np.nan if np.dtype(dtype).kind == "f" else 113, dtype)


def applies(layout, shape):
    """Whether an array of this shape is any different in this layout."""
    return layout not in TAGS or (len(shape) in TAGS[layout] and 0 not in shape)


class Memory:
    """One allocation, with room for `size` elements from position `first` on.

    With a tag the arrays are whole rows like those of `shape`, and the margins are rows too.
    """

    def __init__(self, layout, shape, dtype, size, guard):
        tag, self.first, whole = "default", 0, (size,)
        if layout in VIEWS:
            self.first, whole = MARGIN, (size + 2 * MARGIN,)
            if layout == "no byte range":
                tag, whole = "nChw8c", (1, 3, 2, -(-whole[0] // 6))
        elif layout in TAGS and applies(layout, shape):
            tag, self.first = TAGS[layout][len(shape)], math.prod(shape[1:])
            whole = (size // self.first + 2, *shape[1:])
        self.model = np.full(math.prod(whole), guard, dtype)
        self.tag, self.whole, self.base = tag, whole, None
        self.written = []

    def allocate(self):
        if self.base is None:
            plain = mx.nd.from_numpy(self.model.reshape(self.whole), zero_copy=False)
            self.base = plain if self.tag == "default" else plain.to_layout(self.tag)
        return self.base

    def fault(self):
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


class Placed:
    """An array in a `Memory`. Place all that share one before using the `array` of any."""

    def __init__(self, memory, values, shift=0):
        self.memory, self.shape = memory, values.shape
        self.span = slice(memory.first + shift, memory.first + shift + values.size)
        memory.model[self.span] = values.ravel()
        self._array = None

    @property
    def array(self):
        if self._array is None:
            self._array = self.memory.allocate()._view(self.shape, self.span.start)
        return self._array

    def expect(self, req, values, tolerance):
        """Note that `values` are about to be committed here under `req`."""
        if req == "add":
            values = self.memory.model[self.span].reshape(self.shape) + values
        if req != "null":
            self.memory.written.append((self.span, np.asarray(values), tolerance))


def place(values, layout, is_input=False):
    """`values` in memory of their own. An input's margins are poison, to expose stray reads."""
    guard = poison((), values.dtype) if is_input else GUARD
    return Placed(Memory(layout, values.shape, values.dtype, values.size, guard), values)


def place_overlapping(source, target, layout, shift):
    """Both in one memory, `target` starting `shift` elements (rows, with a tag) after `source`."""
    shift *= math.prod(source.shape[1:]) if layout in TAGS else 1
    size = max(source.size, target.size) + abs(shift)
    memory = Memory(layout, source.shape, source.dtype, size, GUARD)
    placed_target = Placed(memory, target, max(shift, 0))
    return Placed(memory, source, max(-shift, 0)), placed_target


def memory_faults(named):
    """What is wrong with the memory of these arrays, which are given by name."""
    for memory, name in {placed.memory: name for name, placed in named.items()}.items():
        if fault := memory.fault():
            yield f"{name}: {fault}"
