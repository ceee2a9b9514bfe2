"""DenseNet, of Huang and others (2017)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from addback.core.files import FilePath
from addback.core.missing import explain_missing
from addback.gluon import nn
from addback.gluon.block import HybridBlock
from addback.gluon.contrib.nn import Identity
from addback.gluon.model_zoo.vision.parts import (
    Classifier,
    chain,
    check_choice,
    norm_relu,
    preset,
    same_conv,
    side_by_side,
    stem,
    with_weights,
)

__all__ = ["DenseNet", "densenet121", "densenet161", "densenet169", "densenet201", "get_densenet"]

# The first three arguments of `DenseNet`, by depth.
densenet_spec = {
    121: (64, 32, [6, 12, 24, 16]),
    161: (96, 48, [6, 12, 36, 24]),
    169: (64, 32, [6, 12, 32, 32]),
    201: (64, 32, [6, 12, 48, 32]),
}


class DenseNet(Classifier):
    """Stage `i` has `block_config[i]` layers, and each appends `growth_rate` channels to its input.

    Inside a layer there are `bn_size` times as many.
    """

    def __init__(
        self,
        num_init_features: int,
        growth_rate: int,
        block_config: Sequence[int],
        bn_size: int = 4,
        dropout: float = 0,
        classes: int = 1000,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        channels = num_init_features
        with self.name_scope():
            self.features = chain(*stem(channels))
            for number, count in enumerate(block_config, 1):
                if number > 1:
                    channels //= 2
                    self.features.add(chain(*_activated_conv(channels, 1), nn.AvgPool2D(2)))
                stage = nn.HybridSequential(prefix=f"stage{number}_")
                with stage.name_scope():
                    stage.add(*(_layer(growth_rate, bn_size, dropout) for _ in range(count)))
                self.features.add(stage)
                channels += count * growth_rate
            self.features.add(*norm_relu(), nn.AvgPool2D(7), nn.Flatten())
            self.output = nn.Dense(classes)


def _activated_conv(channels: int, size: int) -> list[HybridBlock]:
    return [*norm_relu(), same_conv(channels, size)]


def _layer(growth: int, widening: int, dropout: float) -> HybridBlock:
    added = chain(*_activated_conv(widening * growth, 1), *_activated_conv(growth, 3))
    if dropout:
        added.add(nn.Dropout(dropout))
    return side_by_side(Identity(), added)


def get_densenet(
    num_layers: int,
    pretrained: bool = False,
    ctx: Any = None,
    root: FilePath | None = None,
    **kwargs: Any,
) -> DenseNet:
    """The network of 121, 161, 169 or 201 layers."""
    check_choice("num_layers", num_layers, densenet_spec)
    net = DenseNet(*densenet_spec[num_layers], **kwargs)
    return with_weights(net, f"densenet{num_layers}", pretrained, ctx, root)


densenet121 = preset("densenet121", get_densenet, 121)
densenet161 = preset("densenet161", get_densenet, 161)
densenet169 = preset("densenet169", get_densenet, 169)
densenet201 = preset("densenet201", get_densenet, 201)

explain_missing(globals())
