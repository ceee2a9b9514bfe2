"""MobileNet, of Howard and others (2017), and MobileNetV2, of Sandler and others (2018)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from addback.core.files import FilePath
from addback.core.missing import explain_missing
from addback.gluon import nn
from addback.gluon.block import HybridBlock
from addback.gluon.model_zoo.vision.parts import (
    Classifier,
    chain,
    norm_relu,
    preset,
    same_conv,
    with_weights,
)

__all__ = [
    "RELU6",
    "LinearBottleneck",
    "MobileNet",
    "MobileNetV2",
    "get_mobilenet",
    "get_mobilenet_v2",
    "mobilenet0_5",
    "mobilenet0_25",
    "mobilenet0_75",
    "mobilenet1_0",
    "mobilenet_v2_0_5",
    "mobilenet_v2_0_25",
    "mobilenet_v2_0_75",
    "mobilenet_v2_1_0",
]

# Each stage's channels, its number of blocks, and the stride of the first of them.
_V1_STAGES = (64, 1, 1), (128, 2, 2), (256, 2, 2), (512, 6, 2), (1024, 2, 2)
_V2_STAGES = (16, 1, 1), (24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1)


def _blocks(
    stages: Sequence[tuple[int, int, int]], multiplier: float
) -> list[tuple[int, int, int]]:
    """The input channels, output channels and stride of each block."""
    blocks, before = [], int(32 * multiplier)
    for channels, count, stride in stages:
        after = int(channels * multiplier)
        blocks += [(before, after, stride), *[(after, after, 1)] * (count - 1)]
        before = after
    return blocks


class MobileNet(Classifier):
    """`multiplier` scales the channels of every layer."""

    def __init__(self, multiplier: float = 1.0, classes: int = 1000, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        with self.name_scope():
            self.features = chain(same_conv(int(32 * multiplier), 3, 2), *norm_relu())
            for before, after, stride in _blocks(_V1_STAGES, multiplier):
                self.features.add(same_conv(before, 3, stride, groups=before), *norm_relu())
                self.features.add(same_conv(after, 1), *norm_relu())
            self.features.add(nn.GlobalAvgPool2D(), nn.Flatten())
            self.output = nn.Dense(classes)


class RELU6(HybridBlock):
    """`min(max(x, 0), 6)`."""

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return F.clip(x, a_min=0, a_max=6, name="relu6")


def _clipped_conv(channels: int, size: int, stride: int = 1, groups: int = 1) -> list[HybridBlock]:
    return [same_conv(channels, size, stride, groups=groups), nn.BatchNorm(), RELU6()]


class LinearBottleneck(HybridBlock):
    """Widens `t` times, filters each channel, and narrows. The input is added where it fits."""

    def __init__(self, in_channels: int, channels: int, t: int, stride: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.use_shortcut = (in_channels, stride) == (channels, 1)
        wide = t * in_channels
        with self.name_scope():
            self.out = nn.HybridSequential()
            self.out.add(*_clipped_conv(wide, 1), *_clipped_conv(wide, 3, stride, groups=wide))
            self.out.add(same_conv(channels, 1), nn.BatchNorm())

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return F.elemwise_add(self.out(x), x) if self.use_shortcut else self.out(x)


class MobileNetV2(Classifier):
    """`multiplier` scales the channels of every layer, but never narrows the last one."""

    def __init__(self, multiplier: float = 1.0, classes: int = 1000, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        with self.name_scope():
            self.features, self.output = (nn.HybridSequential(x) for x in ("features_", "output_"))
        with self.features.name_scope():
            self.features.add(*_clipped_conv(int(32 * multiplier), 3, 2))
            for index, (before, after, stride) in enumerate(_blocks(_V2_STAGES, multiplier)):
                self.features.add(LinearBottleneck(before, after, 6 if index else 1, stride))
            self.features.add(
                *_clipped_conv(int(1280 * max(multiplier, 1)), 1), nn.GlobalAvgPool2D()
            )
        with self.output.name_scope():
            self.output.add(same_conv(classes, 1, prefix="pred_"), nn.Flatten())


def get_mobilenet(
    multiplier: float,
    pretrained: bool = False,
    ctx: Any = None,
    root: FilePath | None = None,
    **kwargs: Any,
) -> MobileNet:
    """Weights were published for the multipliers 0.25, 0.5, 0.75 and 1."""
    net = MobileNet(multiplier, **kwargs)
    return with_weights(net, f"mobilenet{float(multiplier)}", pretrained, ctx, root)


def get_mobilenet_v2(
    multiplier: float,
    pretrained: bool = False,
    ctx: Any = None,
    root: FilePath | None = None,
    **kwargs: Any,
) -> MobileNetV2:
    """Weights were published for the multipliers 0.25, 0.5, 0.75 and 1."""
    net = MobileNetV2(multiplier, **kwargs)
    return with_weights(net, f"mobilenetv2_{float(multiplier)}", pretrained, ctx, root)


mobilenet0_25 = preset("mobilenet0_25", get_mobilenet, 0.25)
mobilenet0_5 = preset("mobilenet0_5", get_mobilenet, 0.5)
mobilenet0_75 = preset("mobilenet0_75", get_mobilenet, 0.75)
mobilenet1_0 = preset("mobilenet1_0", get_mobilenet, 1.0)
mobilenet_v2_0_25 = preset("mobilenet_v2_0_25", get_mobilenet_v2, 0.25)
mobilenet_v2_0_5 = preset("mobilenet_v2_0_5", get_mobilenet_v2, 0.5)
mobilenet_v2_0_75 = preset("mobilenet_v2_0_75", get_mobilenet_v2, 0.75)
mobilenet_v2_1_0 = preset("mobilenet_v2_1_0", get_mobilenet_v2, 1.0)

explain_missing(globals())
