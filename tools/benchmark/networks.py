"""The image networks of the table. The classifiers have the layers of Gluon's model zoo."""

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
    x: Any,
    filters: int,
    size: int,
    stride: int = 1,
    groups: int = 1,
    bias: bool = False,
    dilation: int = 1,
) -> Any:
    window: dict[str, Any] = {
        "kernel": (size,) * 2,
        "stride": (stride,) * 2,
        "pad": (size // 2 * dilation,) * 2,
        "dilate": (dilation,) * 2,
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


def bottleneck(x: Any, filters: int, stride: int, dilation: int = 1) -> Any:
    """Unlike timm's block in examples/resnet.py, this strides in its first 1x1 and has biases."""
    x = relu(conv_norm(x, filters // 4, 1, stride, bias=True))
    return conv_norm(relu(conv_norm(x, filters // 4, 3, dilation=dilation)), filters, 1, bias=True)


def stages(
    branch: Callable[..., Any], width: int, blocks: list[int], strided: int = 3
) -> list[Any]:
    """The output of each stage of a ResNet. After `strided` strides, stages dilate instead."""
    x, channels = relu(conv_norm(mx.sym.var("data"), 64, 7, 2)), 64
    x = mx.sym.Pooling(x, kernel=(3, 3), stride=(2, 2), pad=(1, 1), pool_type="max")
    outputs = []
    for stage, count in enumerate(blocks):
        filters = width * 2**stage
        dilated = partial(branch, dilation=2 ** (stage - strided)) if stage > strided else branch
        for block in range(count):
            stride = 2 if 0 < stage <= strided and not block else 1
            shortcut = x if filters == channels else conv_norm(x, filters, 1, stride)
            x, channels = relu(dilated(x, filters, stride) + shortcut), filters
        outputs.append(x)
    return outputs


def resnet(branch: Callable[..., Any], width: int, blocks: list[int]) -> Symbol:
    features = global_average(stages(branch, width, blocks)[-1])
    logits: Symbol = mx.sym.FullyConnected(features, num_hidden=CLASSES)
    return logits


def segmenter(size: int, classes: int = 21) -> Symbol:
    """In the manner of DeepLabv3: a dilated ResNet-50, a pyramid of rates, scores by pixel."""

    def resized(x: Any, side: int) -> Any:
        return mx.sym.contrib.BilinearResize2D(x, height=side, width=side)

    x = stages(bottleneck, 256, [3, 4, 6, 3], strided=2)[-1]
    pyramid = [relu(conv_norm(x, 256, 3, dilation=rate)) for rate in (6, 12, 18)]
    whole = resized(relu(conv_norm(global_average(x), 256, 1)), -(-size // 16))
    x = relu(conv_norm(mx.sym.concat(relu(conv_norm(x, 256, 1)), *pyramid, whole), 256, 1))
    logits: Symbol = resized(mx.sym.Convolution(x, num_filter=classes, kernel=(1, 1)), size)
    return logits


def detector(classes: int = 80, anchors: int = 3) -> Symbol:
    """One stage on ResNet-18 and a feature pyramid. It ends before the suppression of boxes, which
    the peers do not share. The image's sides are multiples of 32.
    """

    def predicted(x: Any, fields: int) -> Any:
        x = relu(conv_norm(x, 128, 3))
        x = mx.sym.Convolution(x, num_filter=anchors * fields, kernel=(1, 1))
        return mx.sym.reshape(mx.sym.transpose(x, axes=(0, 2, 3, 1)), shape=(0, -1, fields))

    levels: list[Any] = []
    for x in stages(basic, 64, [2, 2, 2, 2])[:0:-1]:
        x = conv_norm(x, 128, 1)
        if levels:
            x = x + mx.sym.UpSampling(levels[-1], scale=2, sample_type="nearest")
        levels.append(x)
    scores, boxes = (mx.sym.concat(*(predicted(x, n) for x in levels)) for n in (classes, 4))
    return mx.sym.Group([mx.sym.sigmoid(scores), boxes])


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
