"""What is measured: the rows of the table, or a user's graph files."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import addback as mx
from addback.symbol import Symbol
from tools.benchmark import networks, text_networks
from tools.benchmark.job import INFERENCE, BenchmarkError, Job
from tools.benchmark.programs import PROGRAMS
from tools.benchmark.values import write_job

Shapes = dict[str, tuple[int, ...]]

ROWS = [
    ("infer", "resnet18", 1),
    ("infer", "resnet50", 1),
    ("infer", "resnet50", 16),
    ("infer", "mobilenetv2", 1),
    ("infer", "segmenter", 1),
    ("infer", "detector", 1),
    ("infer", "transformer", 1),
    ("infer", "transformer", 8),
    ("infer", "lstm", 32),
    ("int8", "resnet50", 1),
    ("int8", "resnet50", 16),
    ("int8", "mobilenetv2", 1),
    ("add", "resnet18", 16),
    ("add", "resnet50", 8),
    ("add", "mobilenetv2", 16),
    ("write", "transformer", 4),
    ("write", "lstm", 32),
]
IMAGE_SIZES = {"segmenter": 384, "detector": 416}  # the classifiers' is 224
STEPS = {"transformer": 128, "lstm": 32}


class Workload(NamedTuple):
    name: str
    mode: str
    symbol: Symbol | None
    shapes: Shapes

    @contextmanager
    def job(self) -> Iterator[Job]:
        with TemporaryDirectory(prefix="addback-benchmark-") as folder:
            job = Job(Path(folder), self.mode)
            if self.symbol is not None:
                write_job(job, self.symbol, self.shapes)
            elif write_files := PROGRAMS[self.mode].write_files:
                write_files(job.folder)
            yield job


def network(mode: str, model: str, batch: int, size: int | None) -> Workload:
    name = f"{mode}-{model}-b{batch}" if mode in INFERENCE else f"train-{model}-b{batch}-{mode}"
    return Workload(name, mode, *graph(model, batch, size or IMAGE_SIZES.get(model, 224)))


def graph(model: str, batch: int, size: int) -> tuple[Symbol, Shapes]:
    """The network, and the shapes of its inputs."""
    shapes: Shapes = {"data": (STEPS[model], batch) if model in STEPS else (batch, 3, size, size)}
    if model == "transformer":
        return text_networks.transformer(STEPS[model]), shapes
    if model == "lstm":
        state = text_networks.LSTM_LAYERS, batch, text_networks.LSTM_UNITS
        return text_networks.lstm(), shapes | {"state": state, "cell": state}
    if model == "segmenter":
        return networks.segmenter(size), shapes
    return networks.detector() if model == "detector" else networks.NETWORKS[model](), shapes


def table(batch: int | None, size: int | None) -> list[Workload]:
    rows = dict.fromkeys((mode, model, batch or usual) for mode, model, usual in ROWS)
    return [
        *(network(*row, size) for row in rows),
        *(Workload(name, name, None, {}) for name in PROGRAMS),
    ]


def graph_files(paths: list[Path], shapes: Shapes) -> list[Workload]:
    """Inference of each file, with those of `shapes` that name one of its arguments."""
    workloads = []
    for path in paths:
        symbol = mx.sym.load(str(path))
        own = {name: shapes[name] for name in symbol.list_arguments() if name in shapes}
        if not own:
            raise BenchmarkError(f"no --shape names an input of {path}")
        namesakes = sum(other.name == path.name for other in paths)
        name = path.stem.removesuffix("-symbol") if namesakes == 1 else str(path)
        workloads.append(Workload(name, "infer", symbol, own))
    if unused := set(shapes).difference(*(workload.shapes for workload in workloads)):
        raise BenchmarkError(f"no graph has an input named {', '.join(sorted(unused))}")
    return workloads
