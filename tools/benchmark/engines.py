"""The engines: which Python has each, and how to talk to a process that runs one."""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple

import addback as mx
from tools.benchmark.job import Array, BenchmarkError, Job

TITLES = {
    "addback": "addback",
    "mxnet": "MXNet",
    "torch": "PyTorch",
    "onnxruntime": "ONNX Runtime",
    "openvino": "OpenVINO",
}
PEERS = [name for name in TITLES if name != "addback"]
READS_ONNX = {"onnxruntime", "openvino"}


class Engine(NamedTuple):
    name: str  # also that of its module
    python: str
    version: str


def environment() -> dict[str, str]:
    search_path = [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH")]
    return {
        **os.environ,
        "PYTHONPATH": os.pathsep.join(filter(None, search_path)),
        "OMP_NUM_THREADS": str(mx.get_num_threads()),
        "ONEDNN_DEFAULT_FPMATH_MODE": "STRICT",
        # These two turn off the telemetry of OpenVINO and ONNX Runtime.
        "CI": "true",
        "ORT_DISABLE_TELEMETRY": "1",
    }


def find(name: str, pythons: list[str]) -> Engine | None:
    """The engine in the first of `pythons` that can import it."""
    for python in pythons:
        command = [python, "-c", f"import {name}; print({name}.__version__)"]
        probe = subprocess.run(command, env=environment(), capture_output=True, text=True)
        if probe.returncode == 0:
            return Engine(name, python, probe.stdout.splitlines()[-1].partition("-")[0])
    return None


class Worker(NamedTuple):
    process: subprocess.Popen[str]
    log: IO[str]
    job: Job

    def answer(self) -> Any:
        assert self.process.stdout
        if line := self.process.stdout.readline():
            return json.loads(line)
        status = self.process.wait()
        self.log.seek(0)
        last_words = self.log.read().strip().rpartition("\n")[2]
        raise BenchmarkError(f"ended with status {status}: {last_words}")

    def time(self, seconds: float) -> Any:
        """The median milliseconds of steps run for `seconds`, and the peak MiB so far."""
        print(seconds, file=self.process.stdin, flush=True)
        return self.answer()

    def results(self) -> dict[str, Array]:
        return dict(self.job.load(str(self.process.pid)))


@contextmanager
def start(
    task: str, engine: Engine, job: Job, env: dict[str, str] | None = None
) -> Iterator[Worker]:
    command = [engine.python, "-m", "tools.benchmark.worker", task, engine.name, str(job.folder)]
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        TemporaryFile("w+", errors="replace") as log,
        subprocess.Popen(
            [*command, job.mode], env=env or environment(), stderr=log, **pipes
        ) as process,
    ):
        try:
            yield Worker(process, log, job)
        finally:
            process.kill()
