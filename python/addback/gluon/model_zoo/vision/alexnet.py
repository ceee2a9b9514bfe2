"""AlexNet, in the single tower of Krizhevsky (2014)."""

from __future__ import annotations

from typing import Any

from addback.core.files import FilePath
from addback.core.missing import explain_missing
from addback.gluon import nn
from addback.gluon.block import HybridBlock
from addback.gluon.model_zoo.vision.parts import (
    Classifier,
    chain,
    with_weights,
)

__all__ = ["AlexNet", "alexnet"]

# Channels, kernel size, stride, padding, and whether pooling follows.
_CONVOLUTIONS = (
    (64, 11, 4, 2, True),
    (192, 5, 1, 2, True),
    (384, 3, 1, 1, False),
    (256, 3, 1, 1, False),
    (256, 3, 1, 1, True),
)


class AlexNet(Classifier):
    """Five convolutions and three dense layers."""

    def __init__(self, classes: int = 1000, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        with self.name_scope():
            layers: list[HybridBlock] = []
            for channels, size, stride, padding, is_pooled in _CONVOLUTIONS:
                layers.append(nn.Conv2D(channels, size, stride, padding, activation="relu"))
                if is_pooled:
                    layers.append(nn.MaxPool2D(3, 2))
            layers.append(nn.Flatten())
            for _ in range(2):
                layers += [nn.Dense(4096, "relu"), nn.Dropout(0.5)]
            self.features, self.output = chain(*layers), nn.Dense(classes)


def alexnet(
    pretrained: bool = False, ctx: Any = None, root: FilePath | None = None, **kwargs: Any
) -> AlexNet:
    return with_weights(AlexNet(**kwargs), "alexnet", pretrained, ctx, root)


explain_missing(globals())
