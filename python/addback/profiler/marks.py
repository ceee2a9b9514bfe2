"""What a program adds to the trace itself: spans of time, counters and instants."""

from __future__ import annotations

import time
from functools import partialmethod
from typing import Any, Self

from addback.core.errors import BadValue, check_choice
from addback.executor.profile import trace_span
from addback.profiler.recording import RECORDER


class _Named:
    def __init__(self, name: str) -> None:
        self.name = name

    def __str__(self) -> str:
        return self.name


class _InDomain(_Named):
    def __init__(self, domain: Domain, name: str) -> None:
        super().__init__(name)
        self.domain = domain

    def _instant(self, phase: str) -> dict[str, Any]:
        now = time.perf_counter() * 1e6
        return {"name": self.name, "cat": self.domain.name, "ph": phase, "ts": now}


class Task(_InDomain):
    """A span of time, from `start` to `stop`."""

    _start: float | None = None

    def start(self) -> None:
        self._start = time.perf_counter()

    def stop(self) -> None:
        if self._start is None:
            raise BadValue(f"{self.name!r} is stopped before it was started")
        seconds = time.perf_counter() - self._start
        RECORDER.add(trace_span(self.name, self.domain.name, self._start, seconds), seconds * 1e3)


class Frame(Task):
    """A span that repeats, such as one batch."""


class Event(Task):
    """A span that needs no domain."""

    def __init__(self, name: str) -> None:
        super().__init__(Domain("event"), name)


class Counter(_InDomain):
    """A number whose changes are recorded."""

    def __init__(self, domain: Domain, name: str, value: float | None = None) -> None:
        super().__init__(domain, name)
        self._value = 0.0
        if value is not None:
            self.set_value(value)

    def set_value(self, value: float) -> None:
        self._value = float(value)
        RECORDER.add(self._instant("C") | {"args": {self.name: self._value}}, self._value)

    def increment(self, delta: float = 1) -> None:
        self.set_value(self._value + delta)

    def decrement(self, delta: float = 1) -> None:
        self.set_value(self._value - delta)

    def __iadd__(self, delta: float) -> Self:
        self.increment(delta)
        return self

    def __isub__(self, delta: float) -> Self:
        self.decrement(delta)
        return self


class Marker(_InDomain):
    """An instant."""

    def mark(self, scope: str = "process") -> None:
        """Record it, as a line across the "global" trace, the "process" or the "thread"."""
        check_choice("scope", scope, ["global", "process", "thread", "task", "marker"])
        RECORDER.add(self._instant("i") | {"s": {"global": "g", "process": "p"}.get(scope, "t")})


class Domain(_Named):
    """A heading for tasks, frames, counters and markers."""

    new_task = partialmethod(Task)
    new_frame = partialmethod(Frame)
    new_counter = partialmethod(Counter)
    new_marker = partialmethod(Marker)
