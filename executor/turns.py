"""Keeping the threads that share an executor or a module from seeing each other's results."""

from __future__ import annotations

import threading
from weakref import WeakSet

from addback.core.errors import MXNetError
from addback.ndarray.array import NDArray
from addback.ndarray.autograd.tape import modes


class _Turn:
    """One forward."""

    copies: list[NDArray] | None = None  # of its outputs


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
        self._binder_has_rivals = False

    def outputs(self) -> list[NDArray] | None:
        """This thread's own copies, if its latest forward made any."""
        turn = self._mine.caller.turn
        return turn.copies if turn else None

    def note_caller(self) -> None:
        """Called before waiting for the lock, so that a forward under way knows of this one."""
        if self._mine.caller is not self._binder:
            self._others.add(self._mine.caller)

    def note_forward(self, outputs: list[NDArray]) -> None:
        """Other threads get copies, and so does the binder once it has run beside one of them."""
        turn, is_binder = _Turn(), self._mine.caller is self._binder
        self._binder_has_rivals |= is_binder and bool(self._others)
        if self._binder_has_rivals or not is_binder:
            with modes(recording=False):
                turn.copies = [output.copy() for output in outputs]
        self._latest = self._mine.caller.turn = turn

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
