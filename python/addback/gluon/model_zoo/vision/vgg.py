"""The VGG networks of Simonyan and Zisserman (2014)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from addback.core.errors import BadAssumption
from addback.core.files import FilePath
from addback.core.missing import explain_missing
from addback.gluon import nn
from addback.gluon.block import HybridBlock
from addback.gluon.model_zoo.vision.parts import (
    Classifier,
    chain,
    check_choice,
    norm_relu,
    preset,
    same_conv,
    with_weights,
)
from addback.initializer import Xavier

__all__ = [
    "VGG",
    "get_vgg",
    "vgg11",
    "vgg11_bn",
    "vgg13",
    "vgg13_bn",
    "vgg16",
    "vgg16_bn",
    "vgg19",
    "vgg19_bn",
]

_COUNTS = {11: [1, 1, 2, 2, 2], 13: [2, 2, 2, 2, 2], 16: [2, 2, 3, 3, 3], 19: [2, 2, 4, 4, 4]}
vgg_spec = {depth: (counts, [64, 128, 256, 512, 512]) for depth, counts in _COUNTS.items()}


class VGG(Classifier):
    """Stage `i` has `layers[i]` convolutions of `filters[i]` channels, and halves the image."""

    def __init__(
        self,
        layers: Sequence[int],
        filters: Sequence[int],
        classes: int = 1000,
        batch_norm: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if len(layers) != len(filters):
            raise BadAssumption(f"layers has {len(layers)} stages, and filters {len(filters)}")
        start = Xavier("gaussian", "out", 2)
        with self.name_scope():
            body: list[HybridBlock] = []
            for count, channels in zip(layers, filters):
                for _ in range(count):
                    body.append(same_conv(channels, 3, use_bias=True, weight_initializer=start))
                    body += norm_relu() if batch_norm else [nn.Activation("relu")]
                body.append(nn.MaxPool2D(2))
            for _ in range(2):
                body += [nn.Dense(4096, "relu", weight_initializer="normal"), nn.Dropout(0.5)]
            self.features = chain(*body)
            self.output = nn.Dense(classes, weight_initializer="normal")


def get_vgg(
    num_layers: int,
    pretrained: bool = False,
    ctx: Any = None,
    root: FilePath | None = None,
    **kwargs: Any,
) -> VGG:
    """The network of 11, 13, 16 or 19 layers."""
    check_choice("num_layers", num_layers, vgg_spec)
    name = f"vgg{num_layers}_bn" if kwargs.get("batch_norm") else f"vgg{num_layers}"
    return with_weights(VGG(*vgg_spec[num_layers], **kwargs), name, pretrained, ctx, root)


vgg11 = preset("vgg11", get_vgg, 11)
vgg11_bn = preset("vgg11_bn", get_vgg, 11, batch_norm=True)
vgg13 = preset("vgg13", get_vgg, 13)
vgg13_bn = preset("vgg13_bn", get_vgg, 13, batch_norm=True)
vgg16 = preset("vgg16", get_vgg, 16)
vgg16_bn = preset("vgg16_bn", get_vgg, 16, batch_norm=True)
vgg19 = preset("vgg19", get_vgg, 19)
vgg19_bn = preset("vgg19_bn", get_vgg, 19, batch_norm=True)

explain_missing(globals())
