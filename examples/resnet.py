"""ResNets in `mx.sym`. Parameters have the names that timm's checkpoints give them."""

from __future__ import annotations

from collections.abc import Callable

import addback as mx
from addback.symbol import Symbol


def conv_norm(x: Symbol, conv: str, norm: str, filters: int, size: int, stride: int = 1) -> Symbol:
    """A convolution named `conv`, padded to keep the size, and a BatchNorm named `norm`."""
    x = mx.sym.Convolution(
        x,
        weight=mx.sym.var(f"{conv}.weight"),
        num_filter=filters,
        kernel=(size, size),
        stride=(stride, stride),
        pad=(size // 2, size // 2),
        no_bias=True,
        name=conv,
    )
    y: Symbol = mx.sym.BatchNorm(
        x,
        gamma=mx.sym.var(f"{norm}.weight"),
        beta=mx.sym.var(f"{norm}.bias"),
        moving_mean=mx.sym.var(f"{norm}.running_mean"),
        moving_var=mx.sym.var(f"{norm}.running_var"),
        eps=1e-5,
        fix_gamma=False,
        name=norm,
    )
    return y


def relu(x: Symbol, name: str) -> Symbol:
    y: Symbol = mx.sym.Activation(x, act_type="relu", name=name)
    return y


def basic(x: Symbol, name: str, filters: int, stride: int) -> Symbol:
    x = relu(conv_norm(x, f"{name}.conv1", f"{name}.bn1", filters, 3, stride), f"{name}.act1")
    return conv_norm(x, f"{name}.conv2", f"{name}.bn2", filters, 3)


def bottleneck(x: Symbol, name: str, filters: int, stride: int) -> Symbol:
    x = relu(conv_norm(x, f"{name}.conv1", f"{name}.bn1", filters // 4, 1), f"{name}.act1")
    x = relu(conv_norm(x, f"{name}.conv2", f"{name}.bn2", filters // 4, 3, stride), f"{name}.act2")
    return conv_norm(x, f"{name}.conv3", f"{name}.bn3", filters, 1)


Branch = Callable[[Symbol, str, int, int], Symbol]
Stage = tuple[int, int]  # blocks, filters

DEPTHS: dict[int, tuple[Branch, list[Stage]]] = {
    18: (basic, [(2, 64), (2, 128), (2, 256), (2, 512)]),
    34: (basic, [(3, 64), (4, 128), (6, 256), (3, 512)]),
    50: (bottleneck, [(3, 256), (4, 512), (6, 1024), (3, 2048)]),
}


def residual_stages(x: Symbol, channels: int, branch: Branch, stages: list[Stage]) -> Symbol:
    """Blocks on `x`, which has `channels` channels. Each stage after the first halves its size."""
    for stage, (blocks, filters) in enumerate(stages, 1):
        for block in range(blocks):
            name, stride = f"layer{stage}.{block}", 2 if stage > 1 and block == 0 else 1
            shortcut = x
            if stride != 1 or filters != channels:
                conv, norm = f"{name}.downsample.0", f"{name}.downsample.1"
                shortcut = conv_norm(x, conv, norm, filters, 1, stride)
            x = relu(branch(x, name, filters, stride) + shortcut, f"{name}.act")
            channels = filters
    return x


def classifier(x: Symbol, classes: int) -> Symbol:
    x = mx.sym.Pooling(x, global_pool=True, pool_type="avg", name="global_pool")
    weight, bias = mx.sym.var("fc.weight"), mx.sym.var("fc.bias")
    logits: Symbol = mx.sym.FullyConnected(x, weight, bias, num_hidden=classes, name="fc")
    return logits


def resnet(depth: int, classes: int = 1000) -> Symbol:
    """The logits for the images in the variable `data`, of shape (batch, 3, height, width)."""
    if depth not in DEPTHS:
        raise ValueError(f"depth is {depth!r}, expected one of {list(DEPTHS)}")
    x = relu(conv_norm(mx.sym.var("data"), "conv1", "bn1", 64, 7, 2), "act1")
    x = mx.sym.Pooling(x, kernel=(3, 3), stride=(2, 2), pad=(1, 1), pool_type="max", name="maxpool")
    return classifier(residual_stages(x, 64, *DEPTHS[depth]), classes)
