"""`mx.gluon.data.vision.transforms`: blocks that prepare an image.

They take height, width and channels, but for those that come after `ToTensor`: `Normalize` and the
rotations. A size is a pair of width and height, or one number for both. `interpolation` is that of
`mx.image.imresize`.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable
from typing import Any, ClassVar

import numpy as np

from addback.core.errors import BadValue
from addback.core.missing import explain_missing
from addback.gluon.block import Block, HybridBlock
from addback.gluon.nn import Lambda, Sequential
from addback.image.functions import center_crop, random_size_crop
from addback.image.rotation import imrotate, random_rotate

__all__ = [
    "Cast",
    "CenterCrop",
    "Compose",
    "CropResize",
    "Normalize",
    "RandomApply",
    "RandomBrightness",
    "RandomColorJitter",
    "RandomContrast",
    "RandomFlipLeftRight",
    "RandomFlipTopBottom",
    "RandomHue",
    "RandomLighting",
    "RandomResizedCrop",
    "RandomRotation",
    "RandomSaturation",
    "Resize",
    "Rotate",
    "ToTensor",
]


def _pair(size: Any) -> Any:
    return tuple(size) if np.iterable(size) else (size, size)


def _probability(name: str, value: float) -> float:
    if not 0 <= value <= 1:
        raise BadValue(f"{name} is {value}, expected a probability from 0 to 1")
    return value


class Compose(Sequential):
    """Blocks or functions, one after another."""

    def __init__(self, transforms: Iterable[Callable[..., Any]]) -> None:
        super().__init__()
        # Not hybridized: images come in many shapes, and each would be compiled for.
        self.add(*(step if isinstance(step, Block) else Lambda(step) for step in transforms))

    def __getitem__(self, key: Any) -> Any:
        steps = list(self._children.values())[key]
        return Compose(steps) if isinstance(key, slice) else steps


class RandomApply(Sequential):
    """`transforms`, a block or function, with the probability `p`."""

    def __init__(self, transforms: Callable[[Any], Any], p: float = 0.5) -> None:
        super().__init__()
        self.transforms, self.p = transforms, p

    def forward(self, x: Any) -> Any:
        return self.transforms(x) if random.random() < self.p else x


class Cast(HybridBlock):
    """The image in another dtype."""

    def __init__(self, dtype: Any = "float32") -> None:
        super().__init__()
        self._dtype = dtype

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return F.Cast(x, dtype=self._dtype)


class _ImageOperator(HybridBlock):
    """An operator of `mx.nd.image`."""

    _operator: ClassVar[str]

    def __init__(self, **attributes: Any) -> None:
        super().__init__()
        self._attributes = attributes

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return getattr(F.image, self._operator)(x, **self._attributes)


class ToTensor(_ImageOperator):
    """Channels first, in float32, and divided by 255. It takes a batch too."""

    _operator = "to_tensor"

    def __init__(self) -> None:
        super().__init__()


class Normalize(_ImageOperator):
    """(x - mean) / std, each a number or one for each channel. It takes a batch too."""

    _operator = "normalize"

    def __init__(self, mean: Any = 0.0, std: Any = 1.0) -> None:
        super().__init__(mean=tuple(np.ravel(mean).tolist()), std=tuple(np.ravel(std).tolist()))


# ---- Geometry ----


class Resize(_ImageOperator):
    """An image or a batch at `size`. With `keep_ratio`, a single number is the shorter side."""

    _operator = "resize"

    def __init__(self, size: Any, keep_ratio: bool = False, interpolation: int = 1) -> None:
        super().__init__(size=size, keep_ratio=keep_ratio, interp=interpolation)


class CropResize(_ImageOperator):
    """A window of an image or a batch, from column `x` and row `y`, resized if `size` is given."""

    _operator = "crop"

    def __init__(
        self,
        x: int,
        y: int,
        width: int,
        height: int,
        size: Any = None,
        interpolation: int | None = None,
    ) -> None:
        super().__init__(x=x, y=y, width=width, height=height)
        self._size, self._interpolation = size, 1 if interpolation is None else interpolation

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        window = super().hybrid_forward(F, x)
        if self._size is None:
            return window
        return F.image.resize(window, size=self._size, interp=self._interpolation)


class CenterCrop(Block):
    """The centre of the image at `size`. It is enlarged if the image is too small."""

    def __init__(self, size: Any, interpolation: int = 1) -> None:
        super().__init__()
        self._size, self._interpolation = _pair(size), interpolation

    def forward(self, x: Any) -> Any:
        return center_crop(x, self._size, self._interpolation)[0]


class RandomResizedCrop(Block):
    """A window at `size`, whose share of the area is within `scale`, and shape within `ratio`."""

    def __init__(
        self,
        size: Any,
        scale: Any = (0.08, 1.0),
        ratio: tuple[float, float] = (3 / 4, 4 / 3),
        interpolation: int = 1,
    ) -> None:
        super().__init__()
        self._size, self._interpolation = _pair(size), interpolation
        self._scale, self._ratio = scale, ratio

    def forward(self, x: Any) -> Any:
        return random_size_crop(x, self._size, self._scale, self._ratio, self._interpolation)[0]


class RandomFlipLeftRight(_ImageOperator):
    """Mirrors the image half of the time."""

    _operator = "random_flip_left_right"

    def __init__(self) -> None:
        super().__init__()


class RandomFlipTopBottom(_ImageOperator):
    """Turns the image upside down half of the time."""

    _operator = "random_flip_top_bottom"

    def __init__(self) -> None:
        super().__init__()


class Rotate(Block):
    """`mx.image.imrotate`, for a float32 image or batch with its channels first."""

    def __init__(
        self, rotation_degrees: Any, zoom_in: bool = False, zoom_out: bool = False
    ) -> None:
        super().__init__()
        self._degrees, self._zoom = rotation_degrees, (zoom_in, zoom_out)

    def forward(self, x: Any) -> Any:
        return imrotate(x, self._degrees, *self._zoom)


class RandomRotation(Block):
    """`Rotate` by an angle between two limits, with the probability `rotate_with_proba`."""

    def __init__(
        self,
        angle_limits: Any,
        zoom_in: bool = False,
        zoom_out: bool = False,
        rotate_with_proba: float = 1.0,
    ) -> None:
        super().__init__()
        if len(angle_limits) != 2 or angle_limits[0] >= angle_limits[1]:
            raise BadValue(f"angle_limits is {angle_limits}, expected a lower and a higher angle")
        self._limits, self._zoom = angle_limits, (zoom_in, zoom_out)
        self._chance = _probability("rotate_with_proba", rotate_with_proba)

    def forward(self, x: Any) -> Any:
        turns = np.random.random() < self._chance
        return random_rotate(x, self._limits, *self._zoom) if turns else x


# ---- Colours ----


class _ByFactor(_ImageOperator):
    def __init__(self, spread: float) -> None:
        super().__init__(min_factor=max(1 - spread, 0), max_factor=1 + spread)


class RandomBrightness(_ByFactor):
    """Scales the brightness by a factor within `brightness` of 1."""

    _operator = "random_brightness"

    def __init__(self, brightness: float) -> None:
        super().__init__(brightness)


class RandomContrast(_ByFactor):
    """Scales the contrast by a factor within `contrast` of 1."""

    _operator = "random_contrast"

    def __init__(self, contrast: float) -> None:
        super().__init__(contrast)


class RandomSaturation(_ByFactor):
    """Scales the saturation by a factor within `saturation` of 1."""

    _operator = "random_saturation"

    def __init__(self, saturation: float) -> None:
        super().__init__(saturation)


class RandomHue(_ByFactor):
    """Turns the hue either way, by up to `hue` of a whole turn."""

    _operator = "random_hue"

    def __init__(self, hue: float) -> None:
        super().__init__(hue)


class RandomColorJitter(_ImageOperator):
    """The four random changes of colour, in a random order."""

    _operator = "random_color_jitter"

    def __init__(
        self, brightness: float = 0, contrast: float = 0, saturation: float = 0, hue: float = 0
    ) -> None:
        super().__init__(brightness=brightness, contrast=contrast, saturation=saturation, hue=hue)


class RandomLighting(_ImageOperator):
    """Adds ImageNet's principal colours, in amounts whose standard deviation is `alpha`."""

    _operator = "random_lighting"

    def __init__(self, alpha: float) -> None:
        super().__init__(alpha_std=alpha)


explain_missing(globals())
