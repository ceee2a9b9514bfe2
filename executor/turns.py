"""Keeping the threads that share an executor or a module from seeing each other's results."""

from __future__ import annotations

import threading
from weakref import WeakSet

from addback.core.errors import MXNetError
from addback.ndarray.array import NDArray
from addback.ndarray.tape import modes


class _Turn:
    """One forward."""

    def __init__(self, outputs: list[NDArray] | None = None) -> None:
        self.outputs = outputs


class _Caller:
    """Lives as long as its thread, whose number another may get afterwards."""

    turn: _Turn | None = None


class _Mine(threading.local):
    def __init__(self) -> None:
        self.caller = _Caller()


class Turns:
    """`note_forward` and `check_backward` are called with the owner's lock held."""

    def __init__(self) -> None:
        self._mine, self._latest = _Mine(), _Turn()
        self._binder = self._mine.caller
        self._others: WeakSet[_Caller] = WeakSet()

    def outputs(self) -> list[NDArray] | None:
        """Those of this thread's latest forward, if it has run one."""
        turn = self._mine.caller.turn
        return turn.outputs if turn else None

    def note_caller(self) -> None:
        """Called before waiting for the lock, so that a forward under way knows of this one."""
        if self._mine.caller is not self._binder:
            self._others.add(self._mine.caller)

    def note_forward(self, outputs: list[NDArray]) -> None:
        """While a thread other than the binder is among the callers, each gets copies."""
        if self._others:
            with modes(recording=False):
                outputs = [output.copy() for output in outputs]
        self._latest = self._mine.caller.turn = _Turn(outputs)

    def forget(self) -> None:
        self._mine.caller.turn = None

    def check_backward(self) -> None:
        """A thread may run backward for another, but not take another's forward for its own."""
        mine = self._mine.caller.turn
        if mine is not None and mine is not self._latest:
            raise MXNetError(
                "another thread ran forward between this thread's forward and backward; "
                "bind one executor or module for each thread"
            )
