"""Measure what a long-running process depends on, on Linux: flat memory, linear cost, threads.

    python -m tools.checks.stability
    python -m tools.checks.stability chain threads

Each measurement has a fresh process and single-threaded kernels. The exit status is 1 if a figure
misses its bound. The timings need a quiet machine with two cores.
"""

from __future__ import annotations

import argparse
import gc
import itertools
import multiprocessing
import random
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from statistics import median
from typing import Any, NamedTuple, TypeVar

import numpy as np

import addback as mx
from addback.ops.lowering.cache import CAPACITY
from tools.benchmark.worker import peak_mib, proc_field

T = TypeVar("T")
TRAINING_STEPS, NEW_SHAPES, CHAINS = 10_000, 5_000, (1_000, 10_000)
ROUNDS = 5


class Figure(NamedTuple):
    name: str
    before: float
    after: float
    unit: str
    bound: float  # of after / before
    is_floor: bool = False

    def holds(self) -> bool:
        ratio = self.after / self.before
        return ratio >= self.bound if self.is_floor else ratio <= self.bound

    def row(self) -> str:
        bound = f"{'at least' if self.is_floor else 'at most'} {self.bound}"
        return (
            f"| {self.name} | {self.before:.2f} | {self.after:.2f} | {self.unit} "
            f"| {self.after / self.before:.3f} | {bound}{'' if self.holds() else ': MISSED'} |"
        )


def in_fresh_process(function: Callable[..., T], *args: Any) -> T:
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, mx.set_num_threads, (1,)) as pool:
        return pool.submit(function, *args).result()


def resident_mib() -> float:
    return int(proc_field("self/status", "VmRSS").split()[0]) / 1024


def resident_around(step: Callable[[], object], warm_up: int, steps: int) -> tuple[float, float]:
    """Resident memory after the warm-up, and after `steps` more."""

    def after(count: int) -> float:
        for _ in range(count):
            step()
        return resident_mib()

    return after(warm_up), after(steps)


def classifier(channels: int, layers: int) -> Any:
    net = mx.sym.var("data")
    for _ in range(layers):
        net = mx.sym.Convolution(net, kernel=(3, 3), pad=(1, 1), num_filter=channels)
        net = mx.sym.relu(mx.sym.BatchNorm(net))
    net = mx.sym.Pooling(net, kernel=(2, 2), stride=(2, 2), pool_type="max")
    return mx.sym.SoftmaxOutput(mx.sym.FullyConnected(net, num_hidden=10), name="softmax")


def train_module() -> tuple[float, float]:
    shape = (4, 3, 8, 8)
    module, metric = mx.mod.Module(classifier(8, 2)), mx.metric.Accuracy()
    module.bind([("data", shape)], [("softmax_label", shape[:1])])
    module.init_params(mx.init.Xavier())
    module.init_optimizer(optimizer="adam")

    def step() -> None:
        batch = mx.io.DataBatch([mx.nd.random.normal(shape=shape)], [mx.nd.arange(shape[0])])
        module.forward_backward(batch)
        module.update()
        module.update_metric(metric, batch.label)

    return resident_around(step, 200, TRAINING_STEPS)


def train_autograd() -> tuple[float, float]:
    weight = mx.nd.random.normal(shape=(16, 16))
    weight.attach_grad()
    rates = (0.01 / count for count in itertools.count(1))

    def step() -> None:
        data = mx.nd.random.normal(shape=(8, 16))
        with mx.autograd.record():
            loss = mx.nd.square(mx.nd.relu(mx.nd.dot(data, weight)) - data).mean()
        loss.backward()
        mx.nd.sgd_update(weight, weight.grad, lr=next(rates), out=weight)

    return resident_around(step, 200, TRAINING_STEPS)


def meet_new_shapes() -> tuple[float, float]:
    # Shuffled, so that the arrays themselves are no larger at the end than at the start.
    shapes = list(itertools.product(range(1, 25), repeat=3))
    random.Random(0).shuffle(shapes)

    def step() -> None:
        x = mx.nd.ones(shapes.pop())
        mx.nd.softmax(mx.nd.relu(x) + x).sum(axis=1).asnumpy()

    return resident_around(step, 2 * CAPACITY, NEW_SHAPES)


def chain_json(nodes: int) -> str:
    net = mx.sym.var("data")
    for _ in range(nodes // 4):  # a layer, its weight, its bias and its activation
        net = mx.sym.tanh(mx.sym.FullyConnected(net, num_hidden=16))
    return str(net.tojson())


def run_chain(text: str) -> tuple[float, float]:
    """Seconds and MiB to load a chain, bind it and run it forward and backward."""

    def run(graph: str) -> None:
        executor = mx.sym.load_json(graph).simple_bind(mx.cpu(), data=(4, 16))
        executor.forward(is_train=True)
        executor.backward(mx.nd.ones((4, 16)))

    run(chain_json(8))  # what is paid once would flatter the ratio
    gc.collect()
    memory, start = resident_mib(), time.perf_counter()
    run(text)
    return time.perf_counter() - start, peak_mib() - memory


def serve() -> tuple[float, float]:
    """Requests a second from one thread and from two, whose executors share their weights."""
    net, image = classifier(32, 6), np.ones((1, 3, 56, 56), "float32")
    first = net.simple_bind(mx.cpu(), grad_req="null", data=image.shape)
    for array in first.arg_arrays + first.aux_arrays:
        array[:] = mx.nd.random.uniform(0.001, 0.005, array.shape)
    arguments = first.arg_dict | {"data": mx.nd.zeros(image.shape)}
    second = net.bind(mx.cpu(), arguments, grad_req="null", aux_states=first.aux_dict)

    def rate(executor: Any) -> float:
        count, start = 0, time.perf_counter()
        while (elapsed := time.perf_counter() - start) < 1:
            executor.forward(data=image)[0].asnumpy()
            count += 1
        return count / elapsed

    with ThreadPoolExecutor(2) as pool:
        teams = [[first], [first, second]] * (ROUNDS + 1)
        rates = [sum(pool.map(rate, team)) for team in teams][2:]  # the first round compiles
    return median(rates[::2]), median(rates[1::2])


def training() -> Iterator[Figure]:
    for name, train in (("Module", train_module), ("autograd", train_autograd)):
        title = f"Memory over {TRAINING_STEPS:,} training steps, {name}"
        yield Figure(title, *in_fresh_process(train), "MiB", 1.01)


def shapes() -> Iterator[Figure]:
    title = f"Memory over {NEW_SHAPES:,} new shapes, with the cache full"
    yield Figure(title, *in_fresh_process(meet_new_shapes), "MiB", 1.01)


def chain() -> Iterator[Figure]:
    texts = [chain_json(nodes) for nodes in CHAINS]
    rounds = [[in_fresh_process(run_chain, text) for text in texts] for _ in range(ROUNDS)]
    short, long = np.median(rounds, axis=0)
    title = f"to load, bind and run a chain of {CHAINS[0]:,} nodes, then of {CHAINS[1]:,}"
    yield Figure(f"Time {title}", short[0], long[0], "s", 15)
    yield Figure(f"Memory {title}", short[1], long[1], "MiB", 15)


def threads() -> Iterator[Figure]:
    title = "Requests served by one executor, then by two in two threads"
    yield Figure(title, *in_fresh_process(serve), "1/s", 1.7, is_floor=True)


MEASUREMENTS = {measure.__name__: measure for measure in (training, shapes, chain, threads)}


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(MEASUREMENTS))
    names = parser.parse_args().names or list(MEASUREMENTS)
    if unknown := [name for name in names if name not in MEASUREMENTS]:
        parser.error(f"{unknown[0]!r} is not one of {', '.join(MEASUREMENTS)}")
    print("| Measurement | From | To | Unit | Ratio | Bound |\n|---|--:|--:|---|--:|---|")
    all_hold = True
    for name in names:
        for figure in MEASUREMENTS[name]():
            print(figure.row(), flush=True)
            all_hold &= figure.holds()
    return 0 if all_hold else 1


if __name__ == "__main__":
    sys.exit(main())
