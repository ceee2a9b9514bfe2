"""`mx.monitor`: statistics of a network's inner outputs and parameters, for debugging."""

from __future__ import annotations

import logging
import math
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from addback.core.errors import MXNetError
from addback.core.missing import explain_missing
from addback.executor.executor import Executor
from addback.executor.nodes.node import Entry, Node
from addback.executor.watcher import Watcher, named_values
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
        self._watcher = Watcher(self._select, self._report, lambda: self.activated)

    def install(self, exe: Executor) -> None:
        """Watch the forwards of an executor."""
        exe._watch(self._watcher)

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

    def _select(self, nodes: Sequence[Node]) -> list[tuple[str, Entry]]:
        named = named_values(nodes, with_inputs=self.monitor_all)
        return [(name, entry) for name, entry in named if self.re_prog.match(name)]

    def _report(self, executor: Executor, arrays: list[tuple[str, NDArray]]) -> None:
        self._record(arrays)
        self._ran[executor] = None

    def _record(self, arrays: list[tuple[str, NDArray]]) -> None:
        for name, values in arrays:
            if self.re_prog.match(name):
                # A copy, since the statistic may be the array itself.
                self.queue.append((self.step, name, self.stat_func(values.copy())))


def _root_mean_square(x: NDArray) -> NDArray:
    values = x._entries().values if x._spec.is_sparse else x.asnumpy()
    return array([np.linalg.norm(values.astype(np.float64)) / math.sqrt(x.size or 1)])


def _text(statistics: Any) -> str:
    listed = statistics if isinstance(statistics, list | tuple) else [statistics]
    values = (x.asnumpy() if isinstance(x, NDArray) else np.asarray(x) for x in listed)
    return "".join(f"{x[0] if x.shape == (1,) else x!s}\t" for x in values)


explain_missing(globals())
