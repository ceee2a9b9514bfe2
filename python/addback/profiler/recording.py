"""The profiler's settings and state, and the events that it has recorded."""

from __future__ import annotations

import atexit
import os
import threading
from typing import Any

from addback.core import tracing
from addback.core.errors import check_choice
from addback.core.steps import Step
from addback.executor.profile import encode_events, trace_span, write_trace
from addback.ops.lowering.cache import CALLS
from addback.profiler.totals import COLUMNS, Totals

_DEFAULTS: dict[str, Any] = {
    "filename": "profile.json",
    "profile_all": False,
    "profile_symbolic": True,
    "profile_imperative": True,
    "continuous_dump": False,
}
# Totals are always kept, and there is neither a C API nor a record of memory.
_HINTS = ("aggregate_stats", "dump_period", "profile_api", "profile_memory")


class _Recorder:
    def __init__(self) -> None:
        self.config = dict(_DEFAULTS)
        self.is_running = self.is_paused = False
        self.events: list[dict[str, Any]] = []  # those since the trace was last written
        self.encoded: list[bytes] = []
        self.totals = Totals()

    def add(self, event: dict[str, Any], amount: float | None = None) -> None:
        """`amount` counts towards the totals: milliseconds, or a counter's value."""
        if self.is_running and not self.is_paused:
            self.events.append(event | {"pid": os.getpid(), "tid": threading.get_native_id()})
            if amount is not None:
                self.totals.add(event["ph"] == "C", event["cat"], event["name"], amount)

    def add_operator(self, name: str, start: float, seconds: float, step: Step | None) -> None:
        event = trace_span(name, "operator", start, seconds)
        if step:
            event["args"] = {"node": step.node, "library": step.library, "kind": step.kind}
        self.add(event, seconds * 1e3)

    def listen(self) -> None:
        steps, calls = (
            self.add_operator
            if self.is_running and (self.config["profile_all"] or self.config[key])
            else None
            for key in ("profile_symbolic", "profile_imperative")
        )
        tracing.on_step = steps
        if calls != tracing.on_call:
            tracing.on_call = calls
            CALLS.clear()

    def write(self) -> None:
        events, self.events = self.events, []
        self.encoded.append(encode_events(events))
        write_trace(self.config["filename"], self.encoded)

    def write_if_continuous(self) -> None:
        if self.config["continuous_dump"] and self.events:
            self.write()


RECORDER = _Recorder()
atexit.register(RECORDER.write_if_continuous)


def _check_process(profile_process: str) -> None:
    check_choice("profile_process", profile_process, ["worker"])  # there are no servers


def set_config(profile_process: str = "worker", **kwargs: Any) -> None:
    """Name the trace's `filename`, and what to record. Settings that are left out are reset.

    `profile_symbolic` records executors, `profile_imperative` calls, and `profile_all` both.
    With `continuous_dump`, the trace is written when recording stops or pauses, and at exit.
    """
    _check_process(profile_process)
    for name in kwargs:
        check_choice("a setting", name, [*_DEFAULTS, *_HINTS])
    RECORDER.config = _DEFAULTS | kwargs
    RECORDER.listen()


def set_state(state: str = "stop", profile_process: str = "worker") -> None:
    """Start recording with "run", or end it with "stop"."""
    _check_process(profile_process)
    check_choice("state", state, ["run", "stop"])
    RECORDER.is_running, RECORDER.is_paused = state == "run", False
    RECORDER.listen()
    RECORDER.write_if_continuous()


def pause(profile_process: str = "worker") -> None:
    """Record nothing until `resume`."""
    _check_process(profile_process)
    RECORDER.is_paused = True
    RECORDER.write_if_continuous()


def resume(profile_process: str = "worker") -> None:
    """Record again."""
    set_state("run", profile_process)


def dump(finished: bool = True, profile_process: str = "worker") -> None:
    """Write the trace. If `finished`, recording stops, and the next run starts a new trace."""
    _check_process(profile_process)
    if RECORDER.events or RECORDER.encoded or not os.path.exists(RECORDER.config["filename"]):
        RECORDER.write()
    if finished:
        set_state("stop")
        RECORDER.encoded = []


def dumps(
    reset: bool = False, format: str = "table", sort_by: str = "total", ascending: bool = False
) -> str:
    """The totals of each operator, task and counter, as a "table" or as "json".

    `sort_by` is "total", "avg", "min", "max" or "count". `reset` starts the totals afresh.
    """
    check_choice("format", format, ["table", "json"])
    check_choice("sort_by", sort_by, [column.lower() for column in COLUMNS])
    totals = RECORDER.totals
    if reset:
        RECORDER.totals = Totals()
    return (totals.as_json if format == "json" else totals.as_table)(sort_by.title(), ascending)


def profiler_set_config(mode: str = "symbolic", filename: str = "profile.json") -> None:
    """The old form of `set_config`. `mode` is "symbolic" or "all"."""
    check_choice("mode", mode, ["symbolic", "all"])
    set_config(filename=filename, profile_imperative=mode == "all", continuous_dump=True)


profiler_set_state, dump_profile = set_state, dump
