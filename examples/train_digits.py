"""Train a small residual network on handwritten digits, save it, load it again and test it."""

from __future__ import annotations

import argparse
import math
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from resnet import basic, classifier, conv_norm, relu, residual_stages
from tqdm import tqdm

import addback as mx
from addback.executor.executor import Executor
from addback.symbol import Symbol

DIGITS = Path(__file__).parent / "data" / "mnist5k.npz"
INPUTS = ("data", "label")
MICRO_BATCH = 25
BATCH = 2 * MICRO_BATCH  # the images behind one update
PEAK_RATE, MOMENTUM, WEIGHT_DECAY = 0.1, 0.9, 5e-4
MAX_SHIFT = 2

Array = NDArray[Any]


def network() -> Symbol:
    x = relu(conv_norm(mx.sym.var("data"), "conv1", "bn1", 16, 5, 2), "act1")
    logits = classifier(residual_stages(x, 16, basic, [(1, 16), (1, 32), (1, 64)]), classes=10)
    loss: Symbol = mx.sym.SoftmaxOutput(logits, mx.sym.var("label"), name="softmax")
    return loss


def load_digits(split: str) -> tuple[Array, Array]:
    with np.load(DIGITS) as file:
        images, labels = file[f"{split}_images"], file[f"{split}_labels"]
    return images[:, None].astype(np.float32) / 255, labels.astype(np.float32)


def shifted(images: Array, rng: np.random.Generator) -> Array:
    """Each image moved by a few pixels, because 4,000 digits are soon learnt by heart."""
    padded = np.pad(images, [(0, 0), (0, 0), (MAX_SHIFT, MAX_SHIFT), (MAX_SHIFT, MAX_SHIFT)])
    height, width = images.shape[2:]
    corners = rng.integers(2 * MAX_SHIFT + 1, size=(len(images), 2))
    return np.stack([x[:, i : i + height, j : j + width] for x, (i, j) in zip(padded, corners)])


def parameters(exe: Executor) -> dict[str, mx.nd.NDArray]:
    return {name: array for name, array in exe.arg_dict.items() if name not in INPUTS}


def bind(net: Symbol, rng: np.random.Generator) -> Executor:
    """An executor with fresh parameters, whose `backward` adds to their gradients."""
    requests = {name: "null" if name in INPUTS else "add" for name in net.list_arguments()}
    exe = net.simple_bind(mx.cpu(), grad_req=requests, data=(MICRO_BATCH, 1, 28, 28))
    for name, array in {**parameters(exe), **exe.aux_dict}.items():
        if array.ndim > 1:
            array[:] = rng.normal(0, math.sqrt(1 / math.prod(array.shape[1:])), array.shape)
        else:
            array[:] = 1 if name.endswith(("weight", "running_var")) else 0
    return exe


def accumulate(exe: Executor, images: Array, labels: Array) -> float:
    """Add up a batch's gradients, one micro-batch at a time, and return its mean loss."""
    loss = 0.0
    for start in range(0, BATCH, MICRO_BATCH):
        part = slice(start, start + MICRO_BATCH)
        (probabilities,) = exe.forward(is_train=True, data=images[part], label=labels[part])
        exe.backward()
        loss -= np.log(probabilities.asnumpy()[range(MICRO_BATCH), labels[part].astype(int)]).sum()
    return loss / BATCH


def update(exe: Executor, velocities: dict[str, mx.nd.NDArray], rate: float) -> None:
    """One step of SGD with momentum, which leaves the gradients at zero for the next batch."""
    for name, velocity in velocities.items():
        weight, gradient = exe.arg_dict[name], exe.grad_dict[name]
        velocity *= MOMENTUM
        velocity += gradient / BATCH + WEIGHT_DECAY * weight
        weight -= rate * velocity
        gradient[:] = 0


def train(exe: Executor, steps: int, rng: np.random.Generator) -> None:
    images, labels = load_digits("train")
    epochs = math.ceil(steps * BATCH / len(images))
    order = np.concatenate([rng.permutation(len(images)) for _ in range(epochs)])
    velocities = {name: mx.nd.zeros_like(array) for name, array in parameters(exe).items()}
    with tqdm(range(steps), desc="training", unit="step", mininterval=0.5) as progress:
        for step in progress:
            batch = order[step * BATCH : (step + 1) * BATCH]
            loss = accumulate(exe, shifted(images[batch], rng), labels[batch])
            rate = np.interp((step + 0.5) / steps, [0, 0.15, 1], [0, PEAK_RATE, 0])
            update(exe, velocities, float(rate))
            progress.set_postfix(loss=f"{loss:.3f}", refresh=False)


def checkpoint_accuracy(prefix: Path, epoch: int) -> float:
    images, labels = load_digits("test")
    net, args, aux = mx.model.load_checkpoint(prefix, epoch)
    exe = net.simple_bind(mx.cpu(), grad_req="null", data=images.shape)
    exe.copy_params_from(args, aux)
    (probabilities,) = exe.forward(data=images)
    return float(np.mean(probabilities.asnumpy().argmax(axis=1) == labels))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=1200, help=f"updates, of {BATCH} images each")
    parser.add_argument("--seed", type=int, default=0, help="of the weights, order and shifts")
    options = parser.parse_args()
    if options.steps < 1 or options.seed < 0:
        parser.error("--steps must be at least 1, and --seed at least 0")

    rng, net = np.random.default_rng(options.seed), network()
    exe = bind(net, rng)
    print(f"The plan of one forward and backward pass:\n{exe.plan().summary()}", flush=True)
    train(exe, options.steps, rng)
    with tempfile.TemporaryDirectory() as folder:
        prefix = Path(folder) / "digits"
        mx.model.save_checkpoint(prefix, 1, net, parameters(exe), exe.aux_dict)
        print("saved", *sorted(path.name for path in Path(folder).iterdir()))
        print(f"test accuracy: {checkpoint_accuracy(prefix, 1):.4f}")


if __name__ == "__main__":
    main()
