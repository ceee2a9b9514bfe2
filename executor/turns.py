"""Keeping the threads that share an executor or a module from seeing each other's results."""

from __future__ import annotations

import threading
from collections.abc import Callable

from addback.core.errors import MXNetError
from addback.core.forking import fork_safe
from addback.ndarray.array import NDArray
from addback.ndarray.autograd.tape import modes


class _Turn:
    """One forward."""

    def __init__(self, outputs: list[NDArray]) -> None:
        self.outputs = outputs


class _PerThread(threading.local):
    is_binder = False
    turn: _Turn | None = None  # this thread's latest


class Turns:
    """Calls hold `lock`. The thread that made this object is the binder.

    The binder's forward writes the bound output arrays, and any other thread's writes new ones.
    """

    def __init__(self) -> None:
        self.lock = fork_safe(threading.RLock())
        self._mine = _PerThread()
        self._mine.is_binder = True
        self._latest: _Turn | None = None
        self._binder_has_run = False

    def forward(self, bound: list[NDArray], run: Callable[[list[NDArray]], None]) -> list[NDArray]:
        """Have `run` fill this thread's outputs, and return them."""
        if self._mine.is_binder:
            outputs, self._binder_has_run = bound, True
        else:
            outputs = [NDArray(array._spec) for array in bound]
        run(outputs)
        if not self._binder_has_run:  # they may have been handed on, as another executor's inputs
            with modes(recording=False):
                for array, output in zip(bound, outputs):
                    array[...] = output
        return self.note_forward(outputs)

    def note_forward(self, outputs: list[NDArray]) -> list[NDArray]:
        self._latest = self._mine.turn = _Turn(outputs)
        return outputs

    def outputs(self, bound: list[NDArray]) -> list[NDArray]:
        """Those of this thread's latest forward, or if it has run none, of the latest of all."""
        turn = self._mine.turn or (self._latest if self._binder_has_run else None)
        return turn.outputs if turn else bound

    def forget(self) -> None:
        """Make `outputs` give this thread the bound arrays, which are now others."""
        self._latest = self._mine.turn = None

    def check_backward(self) -> None:
        """A thread may run backward for another, but not take another's forward for its own."""
        if self._mine.turn not in (None, self._latest):
            raise MXNetError(
                "another thread ran forward between this thread's forward and backward; "
                "bind one executor or module for each thread"
            )
