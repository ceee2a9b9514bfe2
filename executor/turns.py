"""Keeping the threads that share an executor from seeing each other's results."""

from __future__ import annotations

import threading

from addback.core.errors import MXNetError
from addback.ndarray.array import NDArray
from addback.ndarray.tape import modes


class _Turn:
    """One forward."""

    def __init__(self, outputs: list[NDArray]) -> None:
        self.outputs = outputs


class _Mine(threading.local):
    turn: _Turn | None = None


class Turns:
    """`note_forward` and `check_backward` are called with the executor's lock held."""

    def __init__(self, outputs: list[NDArray]) -> None:
        self._latest = _Turn(outputs)
        self._bound_outputs, self._binder = outputs, threading.get_ident()
        self._is_shared = False
        self._mine = _Mine()

    def outputs(self) -> list[NDArray]:
        return self._mine.turn.outputs if self._mine.turn else self._bound_outputs

    def note_caller(self) -> None:
        """Called before waiting for the lock, so that a forward under way knows of this one."""
        if threading.get_ident() != self._binder:
            self._is_shared = True

    def note_forward(self) -> None:
        """Once another thread than the binder has called, each gets copies of its outputs."""
        outputs = self._bound_outputs
        if self._is_shared:
            with modes(recording=False):
                outputs = [output.copy() for output in outputs]
        self._latest = self._mine.turn = _Turn(outputs)

    def check_backward(self) -> None:
        """A thread may run backward for another, but not take another's forward for its own."""
        mine = self._mine.turn
        if mine is not None and mine is not self._latest:
            raise MXNetError(
                "another thread ran this executor between this thread's forward and backward; "
                "bind one executor for each thread"
            )
