"""`mx.monitor`: statistics of a network's inner outputs and parameters, for debugging."""

from __future__ import annotations

import logging
import math
import re
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

from addback.core import settings
from addback.core.errors import MXNetError
from addback.core.missing import explain_missing
from addback.core.randomness import generator
from addback.executor.executor import Executor
from addback.executor.nodes.node import Entry, output_entries, output_names
from addback.executor.symbol.symbol import Symbol
from addback.ndarray.array import NDArray
from addback.ndarray.creation import array

__all__ = ["Monitor"]


class Monitor:
    """Takes `stat_func` of every array whose name matches `pattern`, every `interval` batches.

    It sees each operator's outputs (with `monitor_all`, its inputs too) in a forward between
    `tic` and `toc`, and the arguments and auxiliary states as they are at `toc`. It does not see
    gradients. The default statistic is the root mean square.
    """

    def __init__(
        self,
        interval: int,
        stat_func: Callable[[NDArray], Any] | None = None,
        pattern: str = ".*",
        sort: bool = False,
        monitor_all: bool = False,
    ) -> None:
        if interval < 1:
            raise MXNetError(f"interval is {interval}, expected at least 1")
        self.interval, self.sort, self.monitor_all = interval, sort, monitor_all
        self.stat_func = stat_func or _root_mean_square
        self.re_prog = re.compile(pattern)
        self.activated = False
        self.step = 0
        self.queue: list[tuple[int, str, Any]] = []
        self._ran: dict[Executor, None] = {}  # since `tic`

    def install(self, exe: Executor) -> None:
        """Watch the forwards of an executor."""
        probe: _Probe | None = None
        # Weak, so that an executor is freed as soon as its owner drops it.
        watched: Callable[[], Any] = weakref.ref(exe)

        def forward(is_train: bool = False, **inputs: Any) -> list[NDArray]:
            nonlocal probe
            executor: Executor = watched()
            if self.activated:
                executor.arg_dict.update(inputs)
                probe = probe or _Probe(executor, self.re_prog, self.monitor_all)
                self._record(probe.run(executor, is_train))
                self._ran[executor] = None
            return type(executor).forward(executor, is_train, **inputs)

        exe.forward = forward  # type: ignore[method-assign]

    def tic(self) -> None:
        """Begin a batch."""
        if self.step % self.interval == 0:
            self.activated, self.queue, self._ran = True, [], {}
        self.step += 1

    def toc(self) -> list[tuple[int, str, str]]:
        """End a batch, and return its (step, name, statistics as text), if it was watched."""
        if not self.activated:
            return []
        for executor in self._ran:
            self._record([*executor.arg_dict.items(), *executor.aux_dict.items()])
        queue = sorted(self.queue, key=lambda item: item[1]) if self.sort else self.queue
        self.activated, self.queue, self._ran = False, [], {}
        return [(step, name, _text(statistics)) for step, name, statistics in queue]

    def toc_print(self) -> None:
        """End a batch, and log what `toc` returns."""
        for line in self.toc():
            logging.info("Batch: %7d %-30s %s", *line)

    def _record(self, arrays: list[tuple[str, NDArray]]) -> None:
        for name, values in arrays:
            if self.re_prog.match(name):
                # A copy, since the statistic may be the array itself.
                self.queue.append((self.step, name, self.stat_func(values.copy())))


class _Probe:
    """A second executor over the same arguments: fusion leaves the first no inner outputs."""

    def __init__(self, executor: Executor, pattern: re.Pattern[str], with_inputs: bool) -> None:
        named: list[tuple[str, Entry]] = []
        for node in executor._blueprint.nodes:
            if node.op is not None:
                if with_inputs:
                    names = (f"{node.name}_{name}" for name in node.op.input_names())
                    named += zip(names, node.inputs)
                entries = output_entries(node)
                named += zip(output_names(entries), entries)
        wanted = [(name, entry) for name, entry in named if pattern.match(name)]
        self._names = [name for name, _ in wanted]
        # With the real outputs too, it draws the same random numbers as the real forward.
        symbol = Symbol([*(entry for _, entry in wanted), *executor._blueprint.heads])
        aux = {name: state.copy() for name, state in executor.aux_dict.items()}
        with settings.changed(**executor._owner.conditions.settings._asdict()):
            self._executor = symbol.bind(None, executor.arg_dict, None, "null", aux)

    def run(self, executor: Executor, is_train: bool) -> list[tuple[str, NDArray]]:
        """What the next forward of `executor` will compute. It leaves no trace on that."""
        self._executor.aux_dict.update(executor.aux_dict)
        stream = generator().bit_generator
        state = stream.state
        try:
            return list(zip(self._names, self._executor.forward(is_train)))
        finally:
            stream.state = state


def _root_mean_square(x: NDArray) -> NDArray:
    values = x._entries().values if x._spec.is_sparse else x.asnumpy()
    return array([np.linalg.norm(values.astype(np.float64)) / math.sqrt(x.size or 1)])


def _text(statistics: Any) -> str:
    listed = statistics if isinstance(statistics, list | tuple) else [statistics]
    values = (x.asnumpy() if isinstance(x, NDArray) else np.asarray(x) for x in listed)
    return "".join(f"{x[0] if x.shape == (1,) else x!s}\t" for x in values)


explain_missing(globals())
