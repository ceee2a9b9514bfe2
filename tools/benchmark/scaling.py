"""Images per second of ResNet-18 training on one single-threaded rank, and on several.

The two jobs take turns. What the measured step implies for more machines is an estimate.
"""

from __future__ import annotations

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

import addback as mx
from tools.benchmark import networks

MODULE = "tools.benchmark.scaling"


def serve(batch: int, size: int, steps: int) -> None:
    """One rank. Rank 0 prints the median seconds of a step, and the bytes of its gradients."""
    kv = mx.kv.create("dist_sync")
    module = mx.mod.Module(mx.sym.SoftmaxOutput(networks.NETWORKS["resnet18"](), name="softmax"))
    module.bind([("data", (batch, 3, size, size))], [("softmax_label", (batch,))])
    module.init_params(mx.init.Xavier())
    module.init_optimizer(kv, optimizer_params={"learning_rate": 1e-3, "momentum": 0.9})
    random = np.random.default_rng(kv.rank)
    images = mx.nd.array(random.standard_normal((batch, 3, size, size)))
    data = mx.io.DataBatch([images], [mx.nd.array(random.integers(1000, size=batch))])
    seconds = []
    for _ in range(steps + 1):
        start = time.perf_counter()
        module.forward_backward(data)
        module.update()
        seconds.append(time.perf_counter() - start)
    if kv.rank == 0:
        nbytes = sum(4 * array.size for array in module.get_params()[0].values())
        print(json.dumps([statistics.median(seconds[1:]), nbytes]))


def measure(ranks: int) -> tuple[float, int]:
    launcher = shutil.which("mpiexec", path=f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    if launcher is None:
        raise SystemExit("mpiexec is not installed")
    command = [launcher, "-n", str(ranks), sys.executable, "-m", MODULE, *sys.argv[1:], "--serve"]
    output = subprocess.check_output(command, env={**os.environ, "OMP_NUM_THREADS": "1"})
    seconds, nbytes = json.loads(output)
    return seconds, nbytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    defaults = {"ranks": 2, "batch": 16, "image-size": 224, "steps": 3, "rounds": 5}
    for name, default in defaults.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.serve:
        return serve(options.batch, options.image_size, options.steps)

    rounds = [(measure(1), measure(options.ranks)) for _ in range(options.rounds)]
    alone, together = (statistics.median(seconds for seconds, _ in side) for side in zip(*rounds))
    nbytes = rounds[0][0][1]
    for ranks, seconds in ((1, alone), (options.ranks, together)):
        print(f"{ranks} ranks: {seconds:.3f} s, {ranks * options.batch / seconds:.1f} images/s")
    print(f"ratio {options.ranks * alone / together:.2f}; {nbytes / 1e6:.1f} MB a step")
    print("Estimate, for a ring all-reduce at the full rate of the link and no overlap:")
    for machines in (8, 64):
        for gigabits in (10, 100):
            exchange = 2 * (machines - 1) / machines * nbytes * 8 / (gigabits * 1e9)
            speedup = machines * alone / (alone + exchange)
            print(f"  {machines} at {gigabits} Gbit/s: +{exchange * 1e3:.0f} ms, {speedup:.1f}x")


if __name__ == "__main__":
    main()
