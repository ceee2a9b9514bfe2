"""Inception v3, of Szegedy and others (2015)."""

from __future__ import annotations

from typing import Any

from addback.core.files import FilePath
from addback.core.missing import explain_missing
from addback.gluon import nn
from addback.gluon.block import HybridBlock
from addback.gluon.contrib.nn import HybridConcurrent
from addback.gluon.model_zoo.vision.parts import (
    Classifier,
    chain,
    side_by_side,
    with_weights,
)

__all__ = ["Inception3", "inception_v3", "make_aux"]


class Inception3(Classifier):
    """For images of 299 by 299 pixels."""

    def __init__(self, classes: int = 1000, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        with self.name_scope():
            self.features = chain(
                _unpadded(32, 3, 2), _unpadded(32, 3), _unit(64, 3, 3), nn.MaxPool2D(3, 2)
            )
            self.features.add(_unit(80), _unpadded(192, 3), nn.MaxPool2D(3, 2))
            for name, branches, *widths in _MODULES:
                module = HybridConcurrent(axis=1, prefix=f"{name}_")
                with module.name_scope():
                    module.add(*(chain(*branch) for branch in branches(*widths)))
                self.features.add(module)
            self.features.add(nn.AvgPool2D(8), nn.Dropout(0.5))
            self.output = nn.Dense(classes)


def _normalized(convolution: HybridBlock) -> HybridBlock:
    return chain(convolution, nn.BatchNorm(epsilon=1e-3), nn.Activation("relu"))


def _unit(channels: int, height: int = 1, width: int = 1) -> HybridBlock:
    """A convolution that keeps the image's size."""
    padding = height // 2, width // 2
    return _normalized(nn.Conv2D(channels, (height, width), padding=padding, use_bias=False))


def _unpadded(channels: int, size: int, stride: int = 1) -> HybridBlock:
    return _normalized(nn.Conv2D(channels, size, stride, use_bias=False))


_Branches = list[list[HybridBlock]]


def _pooled(channels: int) -> list[HybridBlock]:
    return [nn.AvgPool2D(3, 1, 1), _unit(channels)]


def _squares(pooled: int) -> _Branches:
    return [
        [_unit(64)],
        [_unit(48), _unit(64, 5, 5)],
        [_unit(64), _unit(96, 3, 3), _unit(96, 3, 3)],
        _pooled(pooled),
    ]


def _first_reduction() -> _Branches:
    return [
        [_unpadded(384, 3, 2)],
        [_unit(64), _unit(96, 3, 3), _unpadded(96, 3, 2)],
        [nn.MaxPool2D(3, 2)],
    ]


def _strips(n: int) -> _Branches:
    return [
        [_unit(192)],
        [_unit(n), _unit(n, 1, 7), _unit(192, 7, 1)],
        [_unit(n), _unit(n, 7, 1), _unit(n, 1, 7), _unit(n, 7, 1), _unit(192, 1, 7)],
        _pooled(192),
    ]


def _second_reduction() -> _Branches:
    return [
        [_unit(192), _unpadded(320, 3, 2)],
        [_unit(192), _unit(192, 1, 7), _unit(192, 7, 1), _unpadded(192, 3, 2)],
        [nn.MaxPool2D(3, 2)],
    ]


def _forks() -> _Branches:
    def fork() -> HybridBlock:
        return side_by_side(chain(_unit(384, 1, 3)), chain(_unit(384, 3, 1)))

    return [
        [_unit(320)],
        [chain(_unit(384)), fork()],
        [chain(_unit(448), _unit(384, 3, 3)), fork()],
        _pooled(192),
    ]


# Each module's name, and the function that makes its branches, with any argument.
_MODULES: list[tuple[Any, ...]] = [
    *((f"A{i}", _squares, width) for i, width in enumerate((32, 64, 64), 1)),
    ("B", _first_reduction),
    *((f"C{i}", _strips, width) for i, width in enumerate((128, 160, 160, 192), 1)),
    ("D", _second_reduction),
    ("E1", _forks),
    ("E2", _forks),
]


def make_aux(classes: int) -> HybridBlock:
    """The paper's auxiliary classifier, for the output of module C4."""
    return chain(nn.AvgPool2D(5, 3), _unit(128), _unpadded(768, 5), nn.Flatten(), nn.Dense(classes))


def inception_v3(
    pretrained: bool = False, ctx: Any = None, root: FilePath | None = None, **kwargs: Any
) -> Inception3:
    return with_weights(Inception3(**kwargs), "inceptionv3", pretrained, ctx, root)


explain_missing(globals())
