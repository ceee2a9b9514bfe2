"""Check that the engines compute the same thing, then time them in turns."""

from __future__ import annotations

import math
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from typing import TypedDict

import numpy as np

import addback as mx
from tools.benchmark.engines import READS_ONNX, Engine, Worker, start
from tools.benchmark.job import Array, BenchmarkError, Job
from tools.benchmark.layers import UnsupportedError, read_layers
from tools.benchmark.programs import PROGRAMS

TOLERANCE = 2e-3  # of a result's largest magnitude
INT8_TOLERANCE = 0.25  # two quantizers round differently, and without VNNI MXNet's sums saturate
TURN_SECONDS = 0.25
ROW_SECONDS, LEAST_ROUNDS = 20, 3  # after both, a row starts no further round
# Thread pools spin for a while after their work, which would slow the next engine.
PAUSE_SECONDS = 0.1


class Figure(TypedDict):
    milliseconds: float
    peak_mib: float


class Row(TypedDict):
    figures: dict[str, Figure]
    skipped: dict[str, str]  # why an engine was not tried
    failed: dict[str, str]  # why one that was tried has no figure


def check_agreement(
    expected: dict[str, Array], actual: dict[str, Array], *, tolerance: float = TOLERANCE
) -> None:
    for name, want in expected.items():
        got = actual[name].astype(np.float64)
        if got.shape != want.shape:
            raise BenchmarkError(f"{name} has shape {got.shape}, addback's has {want.shape}")
        if not np.isfinite(got).all():
            raise BenchmarkError(f"{name} is not finite, so it cannot be checked")
        error, scale = np.abs(got - want).max(initial=0), np.abs(want).max(initial=0)
        if error > tolerance * scale:
            raise BenchmarkError(f"{name} differs from addback's by {error:.3g} in {scale:.3g}")


def take_turns(
    sides: Mapping[str, Callable[[], Sequence[float]]], rounds: int, seconds: float = math.inf
) -> dict[str, Figure]:
    """Each side's median time and highest peak. Turns spread the machine's noise over all sides."""
    samples: dict[str, list[Sequence[float]]] = {name: [] for name in sides}
    deadline = time.monotonic() + seconds
    for done in range(rounds):
        if done >= LEAST_ROUNDS and time.monotonic() > deadline:
            break
        for name, sample in sides.items():
            time.sleep(PAUSE_SECONDS)
            samples[name].append(sample())
    return {
        name: Figure(
            milliseconds=statistics.median(milliseconds for milliseconds, _ in pairs),
            peak_mib=max(peak for _, peak in pairs),
        )
        for name, pairs in samples.items()
    }


def time_workers(
    workers: dict[str, Worker], rounds: int, seconds: float = math.inf
) -> dict[str, Figure]:
    sides = {name: partial(worker.time, TURN_SECONDS) for name, worker in workers.items()}
    return take_turns(sides, rounds, seconds)


def export(job: Job) -> None:
    """Write the job's ONNX file here, since a peer's Python may lack addback."""
    stored = dict([*job.load("parameters"), *job.load("states")])
    shapes = {name: value.shape for name, value in job.load("inputs")}
    try:
        mx.onnx.export_model(job.graph, stored, shapes, onnx_file_path=job.onnx)
    except mx.MXNetError as error:
        raise BenchmarkError(str(error)) from error


def ready_worker(stack: ExitStack, engine: Engine, job: Job) -> Worker:
    if engine.name in READS_ONNX and not job.onnx.exists():
        export(job)
    worker = stack.enter_context(start("serve", engine, job))
    worker.answer()
    return worker


def measure(job: Job, engines: list[Engine], rounds: int) -> Row:
    """Time addback, which is the first of `engines`, and each peer that agrees with it."""
    row = Row(figures={}, skipped={}, failed={})
    workers: dict[str, Worker] = {}
    program = PROGRAMS.get(job.mode)
    is_int8 = job.mode == "int8"
    tolerance = INT8_TOLERANCE if is_int8 else TOLERANCE
    with ExitStack() as stack:
        for engine in engines:
            if engine.name in READS_ONNX and job.mode != "infer":
                continue
            if engine.name == "torch" and (is_int8 or (program and not program.on_torch)):
                continue
            try:
                if engine.name == "torch" and not program:
                    read_layers(job.graph)
                worker = ready_worker(stack, engine, job)
                own = workers.get("addback", worker).results()
                check_agreement(own, worker.results(), tolerance=tolerance)
                workers[engine.name] = worker
            except UnsupportedError as what:
                row["skipped"][engine.name] = f"the converter lacks {what}"
            except BenchmarkError as error:
                if not workers:
                    raise
                row["failed"][engine.name] = str(error)
        row["figures"] = time_workers(workers, rounds, ROW_SECONDS)
    return row
