"""Packed, folded or transformed weights, kept between runs until their sources change."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Hashable, Sequence

from addback.core import _native
from addback.core._native import RawArray
from addback.core.forking import fork_safe
from addback.core.program import slot_numbers
from addback.core.slabs import Slabs
from addback.core.steps import Tensor
from addback.ops.lowering.builder import Derivation


class Packings:
    """Serves programs that always get the same array for each slot that is constant."""

    def __init__(self) -> None:
        self._kept: weakref.WeakKeyDictionary[object, tuple[int, list[_native.Derived]]]
        self._kept = weakref.WeakKeyDictionary()

    def results(
        self,
        program: object,
        derivations: Sequence[Derivation],
        slots: Sequence[Tensor],
        arguments: Sequence[RawArray],
    ) -> list[RawArray]:
        """The up-to-date result of each derivation, given the arrays for a program's slots."""
        if not derivations:
            return []
        found = self._kept.get(program)
        if found is None:
            nbytes = sum(each.result.spec.nbytes for each in derivations)
            found = self._kept[program] = nbytes, _shared_results(derivations, slots, arguments)
        return _native.refreshed(found[1])

    def drop_stale(self, above: int) -> None:
        """Training has changed the weights that inference packed, and needs their memory."""
        for program, (nbytes, results) in list(self._kept.items()) if self._kept else ():
            if nbytes > above and any(result.is_stale for result in results):
                self._kept.pop(program, None)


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
