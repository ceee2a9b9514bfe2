"""The memory that functions run in, which belongs to their callers and goes with them."""

from __future__ import annotations

import threading
import weakref

import numpy as np

from addback.core import _native
from addback.core._native import RawArray
from addback.core.spec import Spec
from addback.ops.lowering.packings import Packings

KEPT_BYTES = 32 << 20  # packed weights that are not worth freeing between two inferences


def _block(nbytes: int) -> RawArray:
    return RawArray(Spec((nbytes,), np.dtype("uint8")))


_NOTHING = _block(0)


class SavedBlock:
    """A block that returns to its workspace once nothing refers to this object."""

    def __init__(self, memory: RawArray, spare: list[RawArray]) -> None:
        self.memory, self._spare = memory, spare

    def __del__(self) -> None:
        self._spare.append(self.memory)


_NO_BLOCK = SavedBlock(_NOTHING, [])


class Workspace:
    """Serves calls that all pass the same array for each variable that is declared constant."""

    def __init__(self) -> None:
        self._spare: list[RawArray] = []
        self.packings = Packings()

    def saved_block(self, nbytes: int) -> SavedBlock:
        """A block for what one forward leaves for backward."""
        if not nbytes:
            return _NO_BLOCK
        self.packings.drop_stale(KEPT_BYTES)
        while self._spare:
            memory = self._spare.pop()
            if memory._spec.nbytes >= nbytes:
                return SavedBlock(memory, self._spare)
            del memory  # before a larger one is allocated
        return SavedBlock(_block(nbytes), self._spare)

    def run(
        self,
        program: _native.Program,
        arrays: list[RawArray],
        scratch_bytes: int,
        seconds: list[float] | None,
    ) -> None:
        """Run a program on `arrays` and on scratch memory, which no other run has meanwhile."""
        try:
            scratch = _IDLE.pop()
        except IndexError:
            scratch = _Scratch()
        try:
            arrays = [*arrays, scratch.at_least(scratch_bytes, self)]
            if seconds is None:
                # Python handles signals in the main thread only.
                program.run(arrays, threading.current_thread() is threading.main_thread())
            else:
                seconds += program.time(arrays)
        finally:
            _IDLE.append(scratch)


class _Scratch:
    """Memory for one run at a time. It is freed when the workspace that last enlarged it goes."""

    def __init__(self) -> None:
        self.memory = _NOTHING

    def at_least(self, nbytes: int, workspace: Workspace) -> RawArray:
        memory = self.memory
        if memory._spec.nbytes < nbytes:
            memory = self.memory = _NOTHING  # before a larger one is allocated
            self._needed_by = weakref.ref(workspace, self._free)
            memory = self.memory = _block(nbytes)
        return memory

    def _free(self, _: object) -> None:
        self.memory = _NOTHING


# The process has as many blocks as it has had runs at once, however many functions there are.
_IDLE: list[_Scratch] = []
