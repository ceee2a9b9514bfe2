"""The operators of `mx.nd.image` that change colours."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from addback.core import randomness
from addback.core.errors import MXNetError
from addback.core.types import FLOAT32, FLOAT64, Array, DType, Shape
from addback.ops.definitions.vision import colours
from addback.ops.definitions.vision.image import check_pixels
from addback.ops.operator import Op
from addback.ops.registry import register

Steps = list[tuple[colours.Change, Any]]  # each with its amount


class Recolouring(Op):
    """Takes RGB or grey images. Each of a batch has its own draws. Integers saturate."""

    hidden: ClassVar[tuple[str, ...]] = ("seed",)  # from which backward draws the same again
    is_random: ClassVar[bool] = True

    def steps(self, draws: np.random.Generator) -> Steps:
        raise NotImplementedError

    def validate(self) -> None:
        for name in self.fields():
            if not 0 <= (value := getattr(self, name)) < math.inf:
                raise MXNetError(f"{name} is {value}, expected a number of at least 0")

    def infer_shape(self, data: Shape) -> list[Shape]:
        check_pixels(data)
        if data[-1] not in (1, 3):
            raise MXNetError(f"data has shape {data}, expected 1 or 3 channels in its last axis")
        return [data, (1,)][: len(self.result_names())]

    def infer_dtype(self, data: DType) -> list[DType]:
        return [data, np.dtype(np.int64)][: len(self.result_names())]

    def reference(self, data: Array) -> Any:
        seed = randomness.generator().integers(2**53, size=1) if self.is_random else None
        result = np.empty(data.shape, data.dtype)
        for image, steps in self._images(data, seed):
            _store(result[image], _stages(data[image], steps)[-1])
        return (result, seed) if self.is_random else result

    def backward(self, grad: Array, data: Array, seed: Array | None) -> Any:
        result = np.empty(grad.shape, grad.dtype)
        for image, steps in self._images(data, seed):
            planes = _planes(grad[image])
            for (change, amount), given in reversed(list(zip(steps, _stages(data[image], steps)))):
                planes = change.gradient(planes, given, amount)
            _store(result[image], planes)
        return result

    def _images(self, data: Array, seed: Array | None) -> Iterator[tuple[Any, Steps]]:
        draws = np.random.default_rng(0 if seed is None else int(seed[0]))
        for image in np.ndindex(data.shape[:-3]) if data.size else ():
            steps = self.steps(draws)
            yield image, [x for x in steps if data.shape[-1] == 3 or x[0].changes_grey]


def _planes(image: Array) -> Array:
    dtype = FLOAT32 if np.can_cast(image.dtype, FLOAT32) else FLOAT64
    return image.reshape(-1, image.shape[-1]).T.astype(dtype, order="C")


def _store(image: Array, planes: Array) -> None:
    for channel, plane in enumerate(planes):  # NumPy is slow with a short innermost loop
        image[..., channel] = plane.reshape(image.shape[:2])


def _stages(image: Array, steps: Steps) -> list[Array]:
    """The planes before the first step, and after each."""
    stages = [_planes(image)]
    for change, amount in steps:
        planes = change.apply(stages[-1], amount)
        if image.dtype.kind in "iu":
            limits = np.iinfo(image.dtype)
            np.trunc(planes.clip(limits.min, limits.max, planes), planes)
        stages.append(planes)
    return stages


class ByFactor(Recolouring):
    change: ClassVar[colours.Change]

    min_factor: float
    max_factor: float

    def validate(self) -> None:
        super().validate()
        if self.min_factor > self.max_factor:
            raise MXNetError(f"min_factor is {self.min_factor}, over max_factor {self.max_factor}")

    def steps(self, draws: np.random.Generator) -> Steps:
        return [(self.change, draws.uniform(self.min_factor, self.max_factor))]


@register("_image_random_brightness")
class RandomBrightness(ByFactor):
    """y = f * x, with a factor f drawn for each (height, width, channel) image."""

    change = colours.Brightness()


@register("_image_random_contrast")
class RandomContrast(ByFactor):
    """y = f * x + (1 - f) * the image's mean grey level, with a factor f drawn for each image."""

    change = colours.Contrast()


@register("_image_random_saturation")
class RandomSaturation(ByFactor):
    """y = f * x + (1 - f) * the pixel's grey level, with a factor f drawn for each RGB image."""

    change = colours.Saturation()


@register("_image_random_hue")
class RandomHue(ByFactor):
    """Turns the hue of each RGB image by a drawn number of whole turns, so 0 and 1 keep it."""

    change = colours.Hue()


@register("_image_random_color_jitter")
class RandomColorJitter(Recolouring):
    """Changes each image's brightness, contrast, saturation and hue, in a random order.

    Each attribute is the most by which that factor differs from 1.
    """

    brightness: float
    contrast: float
    saturation: float
    hue: float

    def steps(self, draws: np.random.Generator) -> Steps:
        kinds = RandomBrightness, RandomContrast, RandomSaturation, RandomHue
        limits = self.brightness, self.contrast, self.saturation, self.hue
        order = (i for i in draws.permutation(4) if limits[i])
        return [(kinds[i].change, 1 + draws.uniform(-limits[i], limits[i])) for i in order]


@register("_image_random_lighting")
class RandomLighting(Recolouring):
    """`adjust_lighting`, with `alpha` drawn for each image from a normal distribution."""

    alpha_std: float = 0.05

    def steps(self, draws: np.random.Generator) -> Steps:
        return [(colours.Lighting(), draws.normal(0, self.alpha_std, 3))]


@register("_image_adjust_lighting")
class AdjustLighting(Recolouring):
    """Adds to RGB images from 0 to 255 `alpha` times ImageNet's three principal colours."""

    hidden = ()
    is_random = False

    alpha: tuple[float, ...]

    def validate(self) -> None:
        if len(self.alpha) != 3:
            raise MXNetError(f"alpha is {self.alpha}, expected 3 numbers")

    def steps(self, draws: np.random.Generator) -> Steps:
        return [(colours.Lighting(), self.alpha)]
