"""What the networks share.

Saved names follow from how blocks are nested, and exported names from the order in which they are
made. Published weights depend on both.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import Any, TypeVar

from addback.core.errors import BadAssumption
from addback.core.files import FilePath
from addback.gluon import nn
from addback.gluon.block import HybridBlock
from addback.gluon.contrib.nn import HybridConcurrent
from addback.gluon.model_zoo import model_store


class Classifier(HybridBlock):
    """A network of two parts. To fine-tune it, keep `features` and replace `output`."""

    features: Any
    output: Any

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return self.output(self.features(x))


Net = TypeVar("Net", bound=Classifier)


def with_weights(net: Net, name: str, pretrained: bool, ctx: Any, root: FilePath | None) -> Net:
    """If `pretrained`, the network gets the weights that were published as `name`."""
    if pretrained:
        net.load_parameters(model_store.get_model_file(name, root), ctx=ctx)
    return net


def preset(name: str, build: Callable[..., Net], *args: Any, **fixed: Any) -> Callable[..., Net]:
    """The function of one named network, such as `resnet18_v1`."""

    def model(**kwargs: Any) -> Net:
        return build(*args, **kwargs | fixed)

    model.__name__ = model.__qualname__ = name
    model.__module__ = build.__module__
    model.__doc__ = f"Takes the other arguments of `{build.__name__}`, by keyword."
    return model


def chain(*blocks: HybridBlock) -> nn.HybridSequential:
    """One after another, in a block that adds nothing to their names."""
    container = nn.HybridSequential(prefix="")
    container.add(*blocks)
    return container


def side_by_side(*blocks: HybridBlock) -> HybridConcurrent:
    """All on the same input, with their channels joined."""
    container = HybridConcurrent(axis=1, prefix="")
    container.add(*blocks)
    return container


def same_conv(channels: int, size: int, stride: int = 1, **options: Any) -> nn.Conv2D:
    """Padded so that only `stride` shrinks the image. It has no bias by default."""
    return nn.Conv2D(channels, size, stride, size // 2, **{"use_bias": False, **options})


def norm_relu() -> list[HybridBlock]:
    return [nn.BatchNorm(), nn.Activation("relu")]


def stem(channels: int) -> list[HybridBlock]:
    """The first layers of ResNet and DenseNet, which shrink each side to a quarter."""
    return [same_conv(channels, 7, 2), *norm_relu(), nn.MaxPool2D(3, 2, 1)]


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    if value not in choices:
        raise BadAssumption(f"{name} is {value!r}, expected one of {list(choices)}")
