"""One engine's process: `python -m tools.benchmark.worker TASK ENGINE FOLDER MODE`.

It answers in lines of JSON, and saves its results in the job's folder under its process id.
"""

from __future__ import annotations

import importlib
import json
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from tools.benchmark import run_onnx, run_symbol
from tools.benchmark.job import Array, Job, Runner
from tools.benchmark.programs import PROGRAMS


def proc_field(file: str, name: str) -> str:
    """The value of the first `name: value` line of a file in /proc, or "unknown"."""
    fields = (line.partition(":") for line in Path("/proc", file).read_text().splitlines())
    return next((value.strip() for key, _, value in fields if key.strip() == name), "unknown")


def peak_mib() -> float:
    # Not getrusage, whose peak starts at that of the parent process.
    return int(proc_field("self/status", "VmHWM").split()[0]) / 1024


def prepare(engine: str, job: Job) -> Runner:
    threads = int(os.environ["OMP_NUM_THREADS"])
    if program := PROGRAMS.get(job.mode):
        make = program.on_torch if engine == "torch" else program.on_mx
        assert make is not None
        return Runner(make(importlib.import_module(engine), job.folder))
    if engine == "torch":
        from tools.benchmark import run_torch

        return run_torch.prepare(job)
    if engine == "onnxruntime":
        return run_onnx.prepare_onnxruntime(job, threads)
    if engine == "openvino":
        return run_onnx.prepare_openvino(job, threads)
    return run_symbol.prepare(importlib.import_module(engine), job)


def save_results(job: Job, outputs: list[Array], **others: Array) -> None:
    job.save(str(os.getpid()), {f"output {i}": x for i, x in enumerate(outputs)} | others)


def warm_up(job: Job, runner: Runner) -> None:
    """Run two steps and save the results of the second, where "add" and "write" differ."""
    runner.step()
    outputs = runner.step()
    if runner.gradient is None:
        return save_results(job, outputs)
    # Only the last layer's: further down, rounding flips ReLUs and correct engines drift apart.
    last = [name for name, value in job.load("parameters") if value.ndim > 1][-1]
    save_results(job, outputs, gradient=runner.gradient(last))


def median_seconds(step: Callable[[], object], duration: float) -> float:
    ticks = [time.perf_counter()]
    while len(ticks) == 1 or ticks[-1] - ticks[0] < duration:
        step()
        ticks.append(time.perf_counter())
    return statistics.median(end - start for start, end in zip(ticks, ticks[1:]))  # noqa: RUF007


def answers(task: str, engine: str, job: Job) -> Iterator[object]:
    if task == "first-run":
        seconds, outputs = run_symbol.first_run(importlib.import_module(engine), job)
        save_results(job, outputs)
        yield seconds * 1e3, peak_mib()
    else:
        runner = prepare(engine, job)
        warm_up(job, runner)
        yield "ready"
        for duration in sys.stdin:
            yield median_seconds(runner.step, float(duration)) * 1e3, peak_mib()


def main() -> None:
    task, engine, folder, mode = sys.argv[1:]
    # Whatever a library prints, from C too, must not be taken for an answer.
    with open(os.dup(sys.stdout.fileno()), "w") as channel:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        for answer in answers(task, engine, Job(Path(folder), mode)):
            print(json.dumps(answer), file=channel, flush=True)


if __name__ == "__main__":
    main()
