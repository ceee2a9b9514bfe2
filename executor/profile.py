"""The measured time of each step of a plan."""

from __future__ import annotations

import itertools
import json
import os
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from addback.core.files import atomic_write
from addback.core.steps import Step
from addback.executor.plan import describe_result, table


class Timing(NamedTuple):
    step: Step
    seconds: float

    @property
    def gflops(self) -> float:
        """GFLOP/s of a convolution or matrix product, counted as the direct algorithm; else 0."""
        return self.step.flops / self.seconds / 1e9 if self.seconds else 0.0


class Profile:
    """`timings` has the `step`, `seconds` and `gflops` of each step. It prints as a table."""

    def __init__(self, steps: Sequence[Step], runs: Sequence[Sequence[float]]) -> None:
        self.timings = list(map(Timing, steps, np.median(runs, axis=0).tolist()))
        self.seconds = sum(timing.seconds for timing in self.timings)

    def summary(self) -> str:
        """The time of each kind of step, largest first."""
        seconds: dict[tuple[str, str], float] = {}
        flops: Counter[tuple[str, str]] = Counter()
        for step, taken in self.timings:
            kind = step.op, step.detail or step.kind
            seconds[kind] = seconds.get(kind, 0) + taken
            flops[kind] += step.flops
        rows = [
            (*kind, *_figures(taken, flops[kind]), f"{taken / (self.seconds or 1):.1%}")
            for kind, taken in sorted(seconds.items(), key=lambda item: -item[1])
        ]
        total = ("total", "", *_figures(self.seconds, flops.total()), "")
        return table([("operator", "kernel", "ms", "GFLOP/s", "share"), *rows, total])

    def save_trace(self, path: str | os.PathLike[str]) -> None:
        """Write a Chrome trace, for chrome://tracing or Perfetto."""
        starts = itertools.accumulate((timing.seconds for timing in self.timings), initial=0.0)
        events = [
            trace_span(t.step.node, t.step.library, start, t.seconds)
            | {"args": {"operator": t.step.op, "kind": t.step.kind, "GFLOP/s": t.gflops}}
            for t, start in zip(self.timings, starts)
        ]
        write_trace(path, [encode_events(events)])

    def __repr__(self) -> str:
        rows = [("node", "operator", "library", "kernel", "result", "ms", "GFLOP/s")]
        for step, seconds in self.timings:
            names = step.node, step.op, step.library, step.detail or step.kind
            rows.append((*names, describe_result(step), *_figures(seconds, step.flops)))
        return f"{table(rows)}\n\n{self.summary()}"


def _figures(seconds: float, flops: int) -> tuple[str, str]:
    return f"{seconds * 1e3:.3f}", f"{flops / seconds / 1e9:.0f}" if flops and seconds else ""


def trace_span(name: str, category: str, start: float, seconds: float) -> dict[str, Any]:
    """An event of a Chrome trace, which counts in microseconds."""
    times = {"ts": start * 1e6, "dur": seconds * 1e6}
    return {"name": name, "cat": category, "ph": "X", "pid": 0, "tid": 0, **times}


def encode_events(events: Sequence[dict[str, Any]]) -> bytes:
    return json.dumps(events)[1:-1].encode()


def write_trace(path: str | os.PathLike[str], parts: Sequence[bytes]) -> None:
    """Each part comes from `encode_events`, so a trace that grows is never encoded twice."""
    with atomic_write(path) as file:
        file.write(b'{"traceEvents": [%s]}' % b", ".join(filter(None, parts)))
