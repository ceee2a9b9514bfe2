"""Costs as ratios to a baseline: accumulating gradients, importing, binding, and Gluon's blocks."""

from __future__ import annotations

import statistics
import subprocess
import timeit
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from tempfile import TemporaryDirectory
from typing import TypedDict

from tools.benchmark.engines import TITLES, Engine, environment, start
from tools.benchmark.job import Array
from tools.benchmark.measure import Figure, check_agreement, ready_worker, take_turns, time_workers
from tools.benchmark.programs.gluon import prepared
from tools.benchmark.workloads import network

TIMED_IMPORT = """
import time
start = time.perf_counter()
import {module}
print((time.perf_counter() - start) * 1e3)
"""


class Limit(TypedDict):
    name: str
    milliseconds: dict[str, float]  # the side that is limited, then its baseline if that was found
    bound: float


def limit(name: str, figures: dict[str, Figure], bound: float) -> Limit:
    times = {side: figure["milliseconds"] for side, figure in figures.items()}
    return Limit(name=name, milliseconds=times, bound=bound)


def add_against_write(addback: Engine, batch: int, size: int | None, rounds: int) -> Limit:
    with network("add", "resnet18", batch, size).job() as job, ExitStack() as stack:
        add, write = (ready_worker(stack, addback, job._replace(mode=m)) for m in ("add", "write"))
        once = write.results()
        check_agreement(once | {"gradient": 2 * once["gradient"]}, add.results())
        figures = time_workers({"add": add, "write": write}, rounds)
    return limit(f"Training ResNet-18, batch {batch}", figures, 1.05)


@contextmanager
def caching_bytecode() -> Iterator[dict[str, str]]:
    """An environment that keeps bytecode, even if the folders are read-only or caching is off."""
    with TemporaryDirectory() as cache:
        yield environment() | {"PYTHONPYCACHEPREFIX": cache, "PYTHONDONTWRITEBYTECODE": ""}


def import_against_numpy(addback: Engine, rounds: int) -> Limit:
    with caching_bytecode() as env:

        def sample(module: str) -> Sequence[float]:
            command = [addback.python, "-c", TIMED_IMPORT.format(module=module)]
            return float(subprocess.check_output(command, env=env)), 0

        sides = {module: partial(sample, module) for module in ("addback", "numpy")}
        take_turns(sides, 1)  # fills the caches
        return limit("Import in a fresh process", take_turns(sides, rounds), 2)


def bind_against_mxnet(engines: list[Engine], batch: int, size: int | None, rounds: int) -> Limit:
    results: list[dict[str, Array]] = []
    with network("infer", "resnet50", batch, size).job() as job, caching_bytecode() as env:

        def sample(engine: Engine) -> Sequence[float]:
            # A fresh process, since a second bind would find its kernels in a cache.
            with start("first-run", engine, job, env) as worker:
                figure: Sequence[float] = worker.answer()
                results.append(worker.results())
            check_agreement(results[0], results[-1])
            return figure

        sides = {
            TITLES[engine.name]: partial(sample, engine)
            for engine in engines
            if engine.name in ("addback", "mxnet")
        }
        take_turns(sides, 1)  # fills the caches
        figures = take_turns(sides, rounds)
    return limit(f"Binding ResNet-50 and running it once, batch {batch}", figures, 1.5)


def block_against_executor(batch: int, size: int | None, rounds: int) -> Limit:
    import addback as mx  # not before the other costs are measured

    net, data = prepared(mx, "resnet18", batch)
    data = data[..., :size, :size].copy()
    net.hybridize()
    arrays = {name: parameter.data() for name, parameter in net.collect_params().items()}
    graph = net(mx.sym.var("data"))
    executor = graph.simple_bind(mx.cpu(), "null", data=data.shape)
    executor.copy_params_from(
        {name: arrays[name] for name in graph.list_arguments() if name in arrays},
        {name: arrays[name] for name in graph.list_auxiliary_states()},
    )
    steps: dict[str, Callable[[], Array]] = {
        "Block": lambda: net(mx.nd.array(data)).asnumpy(),
        "Executor": lambda: executor.forward(data=data)[0].asnumpy(),
    }
    check_agreement(*({"output": step()} for step in steps.values()))
    sides = {name: partial(_median_time, step) for name, step in steps.items()}
    return limit(f"Hybridized ResNet-18, batch {batch}", take_turns(sides, rounds), 1.05)


def _median_time(step: Callable[[], object]) -> Sequence[float]:
    return statistics.median(timeit.repeat(step, number=1, repeat=15)) * 1e3, 0


def measure_limits(
    engines: list[Engine], batch: int | None, size: int | None, rounds: int
) -> list[Limit]:
    return [
        add_against_write(engines[0], batch or 16, size, rounds),
        import_against_numpy(engines[0], rounds),
        bind_against_mxnet(engines, batch or 1, size, rounds),
        block_against_executor(batch or 1, size, rounds),
    ]
