"""Gluon's networks, eager and hybridized. A training step includes the loss and the `Trainer`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from tools.benchmark.job import Array, Step

CLASSES = 10


def prepared(mx: Any, name: str, batch: int) -> tuple[Any, Array]:
    """The network with weights that are the same in every engine, and an input."""
    random = np.random.default_rng(0)
    data = random.uniform(-1, 1, (batch, *((64,) if name == "mlp" else (3, 224, 224))))
    if name == "mlp":
        net = mx.gluon.nn.HybridSequential()
        net.add(*(mx.gluon.nn.Dense(128, "relu") for _ in range(3)), mx.gluon.nn.Dense(CLASSES))
    else:
        net = mx.gluon.model_zoo.vision.get_model(f"{name}_v1", classes=CLASSES)
    net.initialize()
    net(mx.nd.array(data[:1]))
    for weight in net.collect_params(".*weight").values():
        bound = np.prod(weight.shape[1:]) ** -0.5
        weight.set_data(mx.nd.array(random.uniform(-bound, bound, weight.shape)))
    return net, data.astype(np.float32)


def inference_on_mx(name: str, is_hybrid: bool, mx: Any, folder: Path) -> Step:
    net, data = prepared(mx, name, 1)
    net.hybridize(is_hybrid, static_alloc=True, static_shape=True)
    return lambda: [net(mx.nd.array(data)).asnumpy()]


def training_on_mx(name: str, batch: int, is_hybrid: bool, mx: Any, folder: Path) -> Step:
    net, data = prepared(mx, name, batch)
    net.hybridize(is_hybrid, static_alloc=True, static_shape=True)
    labels, loss_of = mx.nd.array(np.arange(batch) % CLASSES), mx.gluon.loss.SoftmaxCELoss()
    settings = {"learning_rate": 1e-4, "momentum": 0.9}
    trainer = mx.gluon.Trainer(net.collect_params(), "sgd", settings)

    def step() -> list[Array]:
        with mx.autograd.record():
            loss = loss_of(net(mx.nd.array(data)), labels)
        loss.backward()
        trainer.step(batch)
        mx.nd.waitall()
        return [loss.asnumpy()]

    return step
