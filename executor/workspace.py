"""The memory that functions run in, which belongs to their callers and goes with them."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Hashable, Sequence

import numpy as np

from addback.core import _native
from addback.core._native import RawArray
from addback.core.forking import fork_safe
from addback.core.program import slot_numbers
from addback.core.slabs import Slabs
from addback.core.spec import Spec
from addback.core.steps import Tensor
from addback.ops.lowering.builder import Derivation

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
        self._derived: weakref.WeakKeyDictionary[object, tuple[int, list[_native.Derived]]]
        self._derived = weakref.WeakKeyDictionary()

    def saved_block(self, nbytes: int) -> SavedBlock:
        """A block for what one forward leaves for backward."""
        if not nbytes:
            return _NO_BLOCK
        self._drop_stale()
        while self._spare:
            memory = self._spare.pop()
            if memory._spec.nbytes >= nbytes:
                return SavedBlock(memory, self._spare)
            del memory  # before a larger one is allocated
        return SavedBlock(_block(nbytes), self._spare)

    def _drop_stale(self) -> None:
        """Training has changed the weights that inference packed, and needs their memory."""
        for function, (nbytes, results) in list(self._derived.items()):
            if nbytes > KEPT_BYTES and any(result.is_stale for result in results):
                self._derived.pop(function, None)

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

    def derived(
        self,
        function: object,
        derivations: Sequence[Derivation],
        slots: Sequence[Tensor],
        arguments: Sequence[RawArray],
    ) -> list[RawArray]:
        """The up-to-date result of each derivation, given the arrays for a function's slots."""
        if not derivations:
            return []
        found = self._derived.get(function)
        if found is None:
            nbytes = sum(each.result.spec.nbytes for each in derivations)
            found = self._derived[function] = nbytes, _shared_results(derivations, slots, arguments)
        return _native.refreshed(found[1])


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

# An entry holds its sources, so no other array can come to have their addresses.
_DERIVED: weakref.WeakValueDictionary[Hashable, _native.Derived] = weakref.WeakValueDictionary()
_DERIVED_LOCK = fork_safe(threading.Lock())


def _shared_results(
    derivations: Sequence[Derivation], slots: Sequence[Tensor], arguments: Sequence[RawArray]
) -> list[_native.Derived]:
    """Workspaces and functions that derive the same from the same memory get one result."""
    numbers, slabs, found = slot_numbers(slots), Slabs(), []
    for name, tensors, result, program, _ in derivations:
        sources = [
            _native.view(RawArray, arguments[numbers[x.buffer]], x.spec, x.offset) for x in tensors
        ]
        key = name, result.spec, *((_native.address(x), x._spec) for x in sources)
        with _DERIVED_LOCK:
            derived = _DERIVED.get(key)
            if derived is None:
                derived = _native.Derived(program, sources, slabs.allocate(result.spec))
                _DERIVED[key] = derived
        found.append(derived)
    return found
