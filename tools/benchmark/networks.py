"""The networks of the table, layer for layer as Gluon's model zoo has them."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import addback as mx
from addback.symbol import Symbol

CLASSES = 1000
# Expansion, channels, blocks, stride of the first block.
MOBILENET_STAGES = [
    (1, 16, 1, 1),
    (6, 24, 2, 2),
    (6, 32, 3, 2),
    (6, 64, 4, 2),
    (6, 96, 3, 1),
    (6, 160, 3, 2),
    (6, 320, 1, 1),
]


def conv_norm(
    x: Any, filters: int, size: int, stride: int = 1, groups: int = 1, bias: bool = False
) -> Any:
    window: dict[str, Any] = {
        "kernel": (size,) * 2,
        "stride": (stride,) * 2,
        "pad": (size // 2,) * 2,
    }
    x = mx.sym.Convolution(x, num_filter=filters, num_group=groups, no_bias=not bias, **window)
    return mx.sym.BatchNorm(x, eps=1e-5, fix_gamma=False)


def relu(x: Any) -> Any:
    return mx.sym.Activation(x, act_type="relu")


def relu6(x: Any) -> Any:
    return mx.sym.clip(x, a_min=0, a_max=6)


def global_average(x: Any) -> Any:
    return mx.sym.Pooling(x, kernel=(1, 1), global_pool=True, pool_type="avg")


def basic(x: Any, filters: int, stride: int) -> Any:
    return conv_norm(relu(conv_norm(x, filters, 3, stride)), filters, 3)


def bottleneck(x: Any, filters: int, stride: int) -> Any:
    """Unlike timm's block in examples/resnet.py, this strides in its first 1x1 and has biases."""
    x = relu(conv_norm(x, filters // 4, 1, stride, bias=True))
    return conv_norm(relu(conv_norm(x, filters // 4, 3)), filters, 1, bias=True)


def resnet(branch: Callable[[Any, int, int], Any], width: int, blocks: list[int]) -> Symbol:
    x, channels = relu(conv_norm(mx.sym.var("data"), 64, 7, 2)), 64
    x = mx.sym.Pooling(x, kernel=(3, 3), stride=(2, 2), pad=(1, 1), pool_type="max")
    for stage, count in enumerate(blocks):
        filters = width * 2**stage
        for block in range(count):
            stride = 2 if stage and not block else 1
            shortcut = x if filters == channels else conv_norm(x, filters, 1, stride)
            x, channels = relu(branch(x, filters, stride) + shortcut), filters
    logits: Symbol = mx.sym.FullyConnected(global_average(x), num_hidden=CLASSES)
    return logits


def mobilenet_v2() -> Symbol:
    x, channels = relu6(conv_norm(mx.sym.var("data"), 32, 3, 2)), 32
    for expansion, filters, count, first_stride in MOBILENET_STAGES:
        for block in range(count):
            wide, stride = channels * expansion, 1 if block else first_stride
            y = relu6(conv_norm(relu6(conv_norm(x, wide, 1)), wide, 3, stride, groups=wide))
            y = conv_norm(y, filters, 1)
            x, channels = y + x if block else y, filters
    x = global_average(relu6(conv_norm(x, 1280, 1)))
    x = mx.sym.Convolution(x, num_filter=CLASSES, kernel=(1, 1), no_bias=True)
    logits: Symbol = mx.sym.Flatten(x)
    return logits


NETWORKS: dict[str, Callable[[], Symbol]] = {
    "resnet18": partial(resnet, basic, 64, [2, 2, 2, 2]),
    "resnet50": partial(resnet, bottleneck, 256, [3, 4, 6, 3]),
    "mobilenetv2": mobilenet_v2,
}
