"""Where `mx.profiler` listens. Without a listener, programs have no steps that time them."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Sequence
from typing import TypeAlias

from addback.core.steps import Step

# Gets an operator's name, its start by `time.perf_counter`, its seconds, and an executor's step.
Listener: TypeAlias = Callable[[str, float, float, Step | None], None]

on_step: Listener | None = None
on_call: Listener | None = None  # whoever sets it must drop the calls that were lowered before


class CallTimer(threading.local):
    """The first and the last step of an imperative call, which threads may run at once."""

    def __init__(self, operator: str, listener: Listener) -> None:
        self._operator, self._listener = operator, listener

    def start(self, scalars: Sequence[float]) -> None:
        self._start = time.perf_counter()

    def stop(self, scalars: Sequence[float]) -> None:
        self._listener(self._operator, self._start, time.perf_counter() - self._start, None)


def timer(operator: str) -> CallTimer | None:
    return CallTimer(operator, on_call) if on_call else None
