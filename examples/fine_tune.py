"""Fine-tune an ImageNet ResNet-18 with Gluon, on your own images or on a few hundred digits.

The first run downloads the weights (about 45 MB) from the Hugging Face hub, into its cache.
"""

from __future__ import annotations

import argparse
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from classify import MEAN, STD, download, read_photo, require_packages
from train_digits import load_digits

import addback as mx
from addback import gluon

WEIGHTS = "timm/resnet18.a1_in1k", "model.safetensors"
BATCH, RATE = 20, 1e-3

# How the path of a parameter in Gluon's ResNet becomes its name in timm's.
RENAMINGS: dict[str, Any] = {
    r"^0\.": "conv1.",
    r"^1\.": "bn1.",
    r"^[4-7]": lambda stage: f"layer{int(stage[0]) - 3}",
    r"body\.(\d)": lambda layer: {"0": "conv1", "1": "bn1", "3": "conv2", "4": "bn2"}[layer[1]],
    "gamma": "weight",
    "beta": "bias",
}


def timm_name(path: str) -> str:
    for pattern, replacement in RENAMINGS.items():
        path = re.sub(pattern, replacement, path)
    return path


def network(weights: Mapping[str, Any], classes: int) -> Any:
    """ResNet-18 with trained features, and a new last layer."""
    net = gluon.model_zoo.vision.resnet18_v1(classes=classes)
    for path, parameter in net.features._collect_params_with_prefix().items():
        parameter.set_data(mx.nd.array(weights[timm_name(path)]))
    net.output.initialize()
    net.output.collect_params().setattr("lr_mult", 10)  # it has the most to learn
    net.hybridize()
    return net


def photos(folder: Path) -> tuple[Any, int]:
    """Pairs of a normalised image and its label, and the number of classes."""
    if not folder.is_dir():
        sys.exit(f"{folder} is not a folder")
    files = gluon.data.vision.ImageFolderDataset(folder)
    if len(files.synsets) < 2 or len(files) < 5:
        sys.exit(f"{folder} needs a subfolder for each class: at least two, and five images in all")
    samples = gluon.data.SimpleDataset(files.items)
    return samples.transform_first(lambda path: read_photo(Path(path))[0]), len(files.synsets)


def digits() -> tuple[Any, int]:
    images, labels = load_digits("train")
    chosen = np.random.permutation(len(labels))[:750]
    enlarged = images[chosen].repeat(2, axis=2).repeat(2, axis=3)
    pixels = (enlarged - np.reshape(MEAN, (3, 1, 1))) / np.reshape(STD, (3, 1, 1))
    return gluon.data.ArrayDataset(pixels.astype(np.float32), labels[chosen]), 10


def fine_tune(net: Any, samples: Any, epochs: int) -> None:
    """A fifth of the samples is held out, to measure the accuracy."""
    order = np.random.permutation(len(samples)).tolist()
    parts = order[: len(order) // 5], order[len(order) // 5 :]
    held_out, training = (gluon.data.SimpleDataset(x).transform(samples.__getitem__) for x in parts)
    batches = gluon.data.DataLoader(training, BATCH, shuffle=True)
    rates = mx.lr_scheduler.CosineScheduler(epochs * len(batches) + 1, RATE)  # 0 after the last
    settings = {"learning_rate": RATE, "lr_scheduler": rates}
    trainer = gluon.Trainer(net.collect_params(), "adam", settings)
    cross_entropy = gluon.loss.SoftmaxCrossEntropyLoss()
    for epoch in range(1, epochs + 1):
        for images, labels in batches:
            with mx.autograd.record():
                loss = cross_entropy(net(images), labels)
            loss.backward()
            trainer.step(len(images))
        accuracy = mx.metric.Accuracy()
        for images, labels in gluon.data.DataLoader(held_out, BATCH):
            accuracy.update(labels, net(images))
        print(f"epoch {epoch}: held-out accuracy {accuracy.get()[1]:.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", help="with a subfolder for each class")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--export", metavar="PREFIX", help="save the result as a checkpoint")
    args = parser.parse_args()
    if args.epochs < 1:
        parser.error("--epochs must be at least 1")
    if args.export and not Path(args.export).parent.is_dir():
        parser.error(f"the folder of {args.export} does not exist")
    require_packages()
    from safetensors.numpy import load_file

    np.random.seed(0)
    mx.random.seed(0)
    samples, classes = photos(args.folder) if args.folder else digits()
    net = network(load_file(download(*WEIGHTS)), classes)
    fine_tune(net, samples, args.epochs)
    if args.export:
        net.export(args.export)


if __name__ == "__main__":
    main()
