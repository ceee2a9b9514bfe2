"""SqueezeNet, of Iandola and others (2016)."""

from __future__ import annotations

from typing import Any

from addback.core.files import FilePath
from addback.core.missing import explain_missing
from addback.gluon import nn
from addback.gluon.block import HybridBlock
from addback.gluon.model_zoo.vision.parts import (
    Classifier,
    chain,
    check_choice,
    preset,
    same_conv,
    side_by_side,
    with_weights,
)

__all__ = ["SqueezeNet", "get_squeezenet", "squeezenet1_0", "squeezenet1_1"]

# The first convolution's channels and size, and between poolings the widths of the fire modules.
_VERSIONS = {
    "1.0": (96, 7, [(16, 16, 32), (32, 48, 48, 64), (64,)]),
    "1.1": (64, 3, [(16, 16), (32, 32), (48, 48, 64, 64)]),
}


class SqueezeNet(Classifier):
    """`version` is "1.0", or "1.1", which pools earlier and so computes less."""

    def __init__(self, version: str, classes: int = 1000, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        check_choice("version", version, _VERSIONS)
        channels, size, stages = _VERSIONS[version]
        with self.name_scope():
            self.features = chain(nn.Conv2D(channels, size, 2), nn.Activation("relu"))
            for widths in stages:
                self.features.add(nn.MaxPool2D(3, 2, ceil_mode=True), *map(_fire, widths))
            self.features.add(nn.Dropout(0.5))
            self.output = chain(*_conv_relu(classes, 1), nn.AvgPool2D(13), nn.Flatten())


def _conv_relu(channels: int, size: int) -> list[HybridBlock]:
    return [same_conv(channels, size, use_bias=True), nn.Activation("relu")]


def _fire(width: int) -> HybridBlock:
    """Squeezes to `width` channels, and expands to eight times as many."""
    squeeze = chain(*_conv_relu(width, 1))
    return chain(squeeze, side_by_side(*(chain(*_conv_relu(4 * width, size)) for size in (1, 3))))


def get_squeezenet(
    version: str,
    pretrained: bool = False,
    ctx: Any = None,
    root: FilePath | None = None,
    **kwargs: Any,
) -> SqueezeNet:
    return with_weights(
        SqueezeNet(version, **kwargs), f"squeezenet{version}", pretrained, ctx, root
    )


squeezenet1_0 = preset("squeezenet1_0", get_squeezenet, "1.0")
squeezenet1_1 = preset("squeezenet1_1", get_squeezenet, "1.1")

explain_missing(globals())
