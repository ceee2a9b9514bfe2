"""ResNets, of He and others. v1 activates after each sum (2015), v2 before each layer (2016)."""

from __future__ import annotations

from collections.abc import Callable, Sequence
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
    stem,
    with_weights,
)

__all__ = [
    "BasicBlockV1",
    "BasicBlockV2",
    "BottleneckV1",
    "BottleneckV2",
    "ResNetV1",
    "ResNetV2",
    "get_resnet",
    "resnet18_v1",
    "resnet18_v2",
    "resnet34_v1",
    "resnet34_v2",
    "resnet50_v1",
    "resnet50_v2",
    "resnet101_v1",
    "resnet101_v2",
    "resnet152_v1",
    "resnet152_v2",
]


class _Residual(HybridBlock):
    """A branch of convolutions, added to the input or, with `downsample`, to its projection."""

    def __init__(
        self,
        channels: int,
        stride: int,
        downsample: bool = False,
        in_channels: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._add_branch(self._convolutions(channels, stride, in_channels))
        self.downsample = None
        if downsample:
            self.downsample = self._projection(
                same_conv(channels, 1, stride, in_channels=in_channels)
            )

    def _convolutions(self, channels: int, stride: int, in_channels: int) -> list[HybridBlock]:
        """Those of a basic block."""
        first = same_conv(channels, 3, stride, in_channels=in_channels)
        return [first, same_conv(channels, 3, in_channels=channels)]

    def _add_branch(self, convolutions: list[HybridBlock]) -> None:
        raise NotImplementedError

    def _projection(self, convolution: HybridBlock) -> HybridBlock:
        return convolution


class _ActivatedAfter(_Residual):
    def _add_branch(self, convolutions: list[HybridBlock]) -> None:
        *inner, last = convolutions
        self.body = chain()
        for convolution in inner:
            self.body.add(convolution, *norm_relu())
        self.body.add(last, nn.BatchNorm())

    def _projection(self, convolution: HybridBlock) -> HybridBlock:
        return chain(convolution, nn.BatchNorm())


class _ActivatedBefore(_Residual):
    def _add_branch(self, convolutions: list[HybridBlock]) -> None:
        self._depth = len(convolutions)
        for number, convolution in enumerate(convolutions, 1):
            setattr(self, f"bn{number}", nn.BatchNorm())
            setattr(self, f"conv{number}", convolution)

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        y = x
        for number in range(1, self._depth + 1):
            y = F.Activation(getattr(self, f"bn{number}")(y), act_type="relu")
            if number == 1 and self.downsample is not None:
                x = self.downsample(y)
            y = getattr(self, f"conv{number}")(y)
        return y + x


class BasicBlockV1(_ActivatedAfter):
    """Two convolutions of 3 by 3."""

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        y = self.body(x)
        shortcut = x if self.downsample is None else self.downsample(x)
        return F.Activation(shortcut + y, act_type="relu")


class BottleneckV1(_ActivatedAfter):
    """A convolution of 3 by 3 on a quarter of the channels. The narrowing one has the stride."""

    def _convolutions(self, channels: int, stride: int, in_channels: int) -> list[HybridBlock]:
        narrow = channels // 4
        return [
            nn.Conv2D(narrow, 1, stride),
            same_conv(narrow, 3, in_channels=narrow),
            nn.Conv2D(channels, 1),
        ]

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        # The order of a sum is that of the graph's arguments, and is not the basic block's.
        total = self.body(x) + (x if self.downsample is None else self.downsample(x))
        return F.Activation(total, act_type="relu")


class BasicBlockV2(_ActivatedBefore):
    """Two convolutions of 3 by 3."""


class BottleneckV2(_ActivatedBefore):
    """A convolution of 3 by 3, with the stride, on a quarter of the channels."""

    def _convolutions(self, channels: int, stride: int, in_channels: int) -> list[HybridBlock]:
        narrow = channels // 4
        return [
            same_conv(narrow, 1),
            same_conv(narrow, 3, stride, in_channels=narrow),
            same_conv(channels, 1),
        ]


class _ResNet(Classifier):
    def __init__(
        self,
        block: Callable[..., HybridBlock],
        layers: Sequence[int],
        channels: Sequence[int],
        classes: int = 1000,
        thumbnail: bool = False,
        **kwargs: Any,
    ) -> None:
        """Stage `i` has `layers[i]` blocks of `channels[i + 1]` channels, after `channels[0]`.

        With `thumbnail`, for small images, the layers before the stages keep the image's size.
        """
        super().__init__(**kwargs)
        if len(channels) != len(layers) + 1:
            raise BadAssumption(
                f"{len(layers)} stages need {len(layers) + 1} channels, not {channels}"
            )
        with self.name_scope():
            self.features = chain(*self._opening())
            self.features.add(*([same_conv(channels[0], 3)] if thumbnail else stem(channels[0])))
            for index, count in enumerate(layers):
                before, after = channels[index : index + 2]
                stage = nn.HybridSequential(prefix=f"stage{index + 1}_")
                with stage.name_scope():
                    stride = 2 if index else 1
                    stage.add(block(after, stride, after != before, in_channels=before, prefix=""))
                    for _ in range(1, count):
                        stage.add(block(after, 1, False, in_channels=after, prefix=""))
                self.features.add(stage)
            self.features.add(*self._closing())
            self.output = nn.Dense(classes, in_units=channels[-1])

    def _opening(self) -> list[HybridBlock]:
        return []

    def _closing(self) -> list[HybridBlock]:
        return [nn.GlobalAvgPool2D()]


class ResNetV1(_ResNet):
    """Stages of `BasicBlockV1` or `BottleneckV1`."""


class ResNetV2(_ResNet):
    """Stages of `BasicBlockV2` or `BottleneckV2`. It normalizes its own input."""

    def _opening(self) -> list[HybridBlock]:
        return [nn.BatchNorm(center=False, scale=False)]

    def _closing(self) -> list[HybridBlock]:
        return [*norm_relu(), nn.GlobalAvgPool2D(), nn.Flatten()]


_NARROW, _WIDE = [64, 64, 128, 256, 512], [64, 256, 512, 1024, 2048]
resnet_spec = {
    18: ("basic_block", [2, 2, 2, 2], _NARROW),
    34: ("basic_block", [3, 4, 6, 3], _NARROW),
    50: ("bottle_neck", [3, 4, 6, 3], _WIDE),
    101: ("bottle_neck", [3, 4, 23, 3], _WIDE),
    152: ("bottle_neck", [3, 8, 36, 3], _WIDE),
}
resnet_net_versions: list[type[_ResNet]] = [ResNetV1, ResNetV2]
resnet_block_versions: list[dict[str, type[_Residual]]] = [
    {"basic_block": BasicBlockV1, "bottle_neck": BottleneckV1},
    {"basic_block": BasicBlockV2, "bottle_neck": BottleneckV2},
]


def get_resnet(
    version: int,
    num_layers: int,
    pretrained: bool = False,
    ctx: Any = None,
    root: FilePath | None = None,
    **kwargs: Any,
) -> Classifier:
    """Version 1 or 2 of the network of 18, 34, 50, 101 or 152 layers."""
    check_choice("version", version, (1, 2))
    check_choice("num_layers", num_layers, resnet_spec)
    kind, layers, channels = resnet_spec[num_layers]
    net = resnet_net_versions[version - 1](
        resnet_block_versions[version - 1][kind], layers, channels, **kwargs
    )
    return with_weights(net, f"resnet{num_layers}_v{version}", pretrained, ctx, root)


resnet18_v1 = preset("resnet18_v1", get_resnet, 1, 18)
resnet34_v1 = preset("resnet34_v1", get_resnet, 1, 34)
resnet50_v1 = preset("resnet50_v1", get_resnet, 1, 50)
resnet101_v1 = preset("resnet101_v1", get_resnet, 1, 101)
resnet152_v1 = preset("resnet152_v1", get_resnet, 1, 152)
resnet18_v2 = preset("resnet18_v2", get_resnet, 2, 18)
resnet34_v2 = preset("resnet34_v2", get_resnet, 2, 34)
resnet50_v2 = preset("resnet50_v2", get_resnet, 2, 50)
resnet101_v2 = preset("resnet101_v2", get_resnet, 2, 101)
resnet152_v2 = preset("resnet152_v2", get_resnet, 2, 152)

explain_missing(globals())
