"""Train on handwritten digits across MPI ranks, and resume from the last whole checkpoint.

mpiexec -n 2 python examples/train_distributed.py
"""

from __future__ import annotations

import argparse
import logging
from pathlib import Path
from typing import Any

import numpy as np

import addback as mx

DIGITS = Path(__file__).parent / "data" / "mnist5k.npz"


def network() -> Any:
    net = mx.sym.var("data")
    for layer, width in enumerate((16, 32)):
        net = mx.sym.Convolution(net, kernel=(5, 5), num_filter=width, name=f"conv{layer}")
        net = mx.sym.Pooling(mx.sym.relu(net), kernel=(2, 2), stride=(2, 2), pool_type="max")
    net = mx.sym.FullyConnected(net, num_hidden=10, name="dense")
    return mx.sym.SoftmaxOutput(net, name="softmax")


def digits(part: str, **settings: Any) -> Any:
    with np.load(DIGITS) as file:
        images = file[f"{part}_images"].reshape(-1, 1, 28, 28) / np.float32(255)
        return mx.io.NDArrayIter(images, file[f"{part}_labels"], **settings)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--prefix", default="build/digits", help="of the checkpoints")
    parser.add_argument("--epochs", type=int, default=5)
    options = parser.parse_args()
    Path(options.prefix).parent.mkdir(parents=True, exist_ok=True)

    kv = mx.kv.create("dist_sync")
    logging.basicConfig(level=logging.WARNING if kv.rank else logging.INFO, format="%(message)s")
    mx.random.seed(0)

    # Only rank 0 needs the files: it hands the parameters and the optimizer's states to the others.
    saved = None if kv.rank else mx.model.latest_epoch(options.prefix, optimizer_states=True)
    if saved is None:
        module = mx.mod.Module(network())
    else:
        module = mx.mod.Module.load(options.prefix, saved, load_optimizer_states=True)
    done = mx.nd.array([saved or 0])
    kv.broadcast("epochs done", done, out=done)

    module.fit(
        digits("train", batch_size=25, num_parts=kv.num_workers, part_index=kv.rank),
        kvstore=kv,
        initializer=mx.init.Xavier(),
        optimizer_params={"learning_rate": 0.03, "momentum": 0.9},
        begin_epoch=int(done.asscalar()),
        num_epoch=options.epochs,
        epoch_end_callback=mx.callback.module_checkpoint(
            module, options.prefix, save_optimizer_states=True
        ),
    )
    if kv.rank == 0:
        accuracy = dict(module.score(digits("test", batch_size=100), "acc"))["accuracy"]
        print(f"test accuracy: {accuracy:.4f}")


if __name__ == "__main__":
    main()
