"""Augmenters: callables from image to image. They draw from `random`, as MXNet's do."""

from __future__ import annotations

import json
import random
from collections.abc import Sequence
from typing import Any

import numpy as np

from addback._support.imaging import colour
from addback.core.errors import BadValue
from addback.core.types import Array
from addback.image import functions
from addback.image.functions import Size, as_image, pixels_of
from addback.ndarray.array import NDArray
from addback.ndarray.creation import array

_GREY = np.array([0.21, 0.72, 0.07], np.float32)


class Described:
    """What keeps its keyword arguments for `dumps`."""

    def __init__(self, **kwargs: Any) -> None:
        self._kwargs = {
            name: np.asarray(value).tolist() if isinstance(value, NDArray | np.ndarray) else value
            for name, value in kwargs.items()
        }

    def dumps(self) -> Any:
        """The name and arguments, as JSON."""
        return json.dumps([type(self).__name__.lower(), self._kwargs])


class Augmenter(Described):
    """The base of augmenters. The keyword arguments are what `dumps` lists."""

    def __call__(self, src: NDArray) -> NDArray:
        raise NotImplementedError(f"{type(self).__name__} must define __call__")


class SequentialAug(Augmenter):
    """Each of `ts` in turn."""

    def __init__(self, ts: Sequence[Augmenter]) -> None:
        super().__init__()
        self.ts = list(ts)

    def dumps(self) -> Any:
        return [type(self).__name__.lower(), [step.dumps() for step in self.ts]]

    def __call__(self, src: NDArray) -> NDArray:
        for step in self.ts:
            src = step(src)
        return src


class RandomOrderAug(SequentialAug):
    """Each of `ts`, in a random order."""

    def __call__(self, src: NDArray) -> NDArray:
        random.shuffle(self.ts)
        return super().__call__(src)


class _SizeAug(Augmenter):
    def __init__(self, size: Any, interp: int = 2) -> None:
        super().__init__(size=size, interp=interp)
        self.size, self.interp = size, interp


class ResizeAug(_SizeAug):
    """Scale the shorter side to `size`."""

    def __call__(self, src: NDArray) -> NDArray:
        return functions.resize_short(src, self.size, self.interp)


class ForceResizeAug(_SizeAug):
    """Resize to `size`, whatever the aspect ratio."""

    def __call__(self, src: NDArray) -> NDArray:
        return functions.imresize(src, self.size[0], self.size[1], self.interp)


class CenterCropAug(_SizeAug):
    """`center_crop` to `size`."""

    def __call__(self, src: NDArray) -> NDArray:
        return functions.center_crop(src, self.size, self.interp)[0]


class RandomCropAug(_SizeAug):
    """`random_crop` to `size`."""

    def __call__(self, src: NDArray) -> NDArray:
        return functions.random_crop(src, self.size, self.interp)[0]


class RandomSizedCropAug(Augmenter):
    """`random_size_crop` to `size`."""

    def __init__(self, size: Size, area: Any, ratio: tuple[float, float], interp: int = 2) -> None:
        super().__init__(size=size, area=area, ratio=ratio, interp=interp)
        self.size, self.area, self.ratio, self.interp = size, area, ratio, interp

    def __call__(self, src: NDArray) -> NDArray:
        return functions.random_size_crop(src, self.size, self.area, self.ratio, self.interp)[0]


class HorizontalFlipAug(Augmenter):
    """Mirror with probability `p`."""

    def __init__(self, p: float) -> None:
        super().__init__(p=p)
        self.p = p

    def __call__(self, src: NDArray) -> NDArray:
        return as_image(pixels_of(src)[:, ::-1]) if random.random() < self.p else src


class CastAug(Augmenter):
    """Convert to the dtype `typ`."""

    def __init__(self, typ: Any = "float32") -> None:
        super().__init__(type=typ)
        self.typ = typ

    def __call__(self, src: NDArray) -> NDArray:
        return src.astype(self.typ)


class BrightnessJitterAug(Augmenter):
    """Scale by a factor within `brightness` of 1."""

    def __init__(self, brightness: float) -> None:
        super().__init__(brightness=brightness)
        self.brightness = brightness

    def __call__(self, src: NDArray) -> NDArray:
        return as_image(colour.brightness(pixels_of(src), 1 + _within(self.brightness)))


class ContrastJitterAug(Augmenter):
    """Scale the distance from the mean grey by a factor within `contrast` of 1."""

    def __init__(self, contrast: float) -> None:
        super().__init__(contrast=contrast)
        self.contrast = contrast

    def __call__(self, src: NDArray) -> NDArray:
        return as_image(colour.contrast(_rgb(src), 1 + _within(self.contrast)))


class SaturationJitterAug(Augmenter):
    """Scale each pixel's distance from its grey by a factor within `saturation` of 1."""

    def __init__(self, saturation: float) -> None:
        super().__init__(saturation=saturation)
        self.saturation = saturation

    def __call__(self, src: NDArray) -> NDArray:
        return as_image(colour.saturation(_rgb(src), 1 + _within(self.saturation)))


class HueJitterAug(Augmenter):
    """Turn the hue by up to `hue` half turns."""

    def __init__(self, hue: float) -> None:
        super().__init__(hue=hue)
        self.hue = hue

    def __call__(self, src: NDArray) -> NDArray:
        return as_image(colour.hue(_rgb(src), _within(self.hue)))


class ColorJitterAug(RandomOrderAug):
    """Jitter brightness, contrast and saturation, in a random order."""

    def __init__(self, brightness: float, contrast: float, saturation: float) -> None:
        kinds = (BrightnessJitterAug, ContrastJitterAug, SaturationJitterAug)
        limits = (brightness, contrast, saturation)
        super().__init__([kind(limit) for kind, limit in zip(kinds, limits) if limit > 0])


class LightingAug(Augmenter):
    """Add noise along the principal components of colour. It draws from `np.random`."""

    def __init__(self, alphastd: float, eigval: Any, eigvec: Any) -> None:
        super().__init__(alphastd=alphastd, eigval=eigval, eigvec=eigvec)
        self.alphastd, self.eigval, self.eigvec = alphastd, np.asarray(eigval), np.asarray(eigvec)

    def __call__(self, src: NDArray) -> NDArray:
        amounts = np.random.normal(0, self.alphastd, 3)
        return as_image(colour.lighting(_rgb(src), amounts, self.eigval, self.eigvec))


class RandomGrayAug(Augmenter):
    """Turn grey with probability `p`."""

    def __init__(self, p: float) -> None:
        super().__init__(p=p)
        self.p = p

    def __call__(self, src: NDArray) -> NDArray:
        if random.random() >= self.p:
            return src
        return as_image((_rgb(src) @ _GREY)[..., None].repeat(3, axis=2))


class ColorNormalizeAug(Augmenter):
    """`color_normalize` by `mean` and `std`, either of which may be None."""

    def __init__(self, mean: Any, std: Any) -> None:
        super().__init__(mean=mean, std=std)
        self.mean, self.std = (None if value is None else array(value) for value in (mean, std))

    def __call__(self, src: NDArray) -> NDArray:
        normalized: NDArray = functions.color_normalize(src, self.mean, self.std)
        return normalized


def CreateAugmenter(
    data_shape: Sequence[int],
    resize: int = 0,
    rand_crop: bool = False,
    rand_resize: bool = False,
    rand_mirror: bool = False,
    mean: Any = None,
    std: Any = None,
    brightness: float = 0,
    contrast: float = 0,
    saturation: float = 0,
    hue: float = 0,
    pca_noise: float = 0,
    rand_gray: float = 0,
    inter_method: int = 2,
) -> list[Augmenter]:
    """The usual augmenters, in order. `mean=True` and `std=True` mean those of ImageNet."""
    size = (data_shape[2], data_shape[1])
    steps: list[Augmenter] = [ResizeAug(resize, inter_method)] if resize > 0 else []
    if rand_resize and not rand_crop:
        raise BadValue("rand_resize needs rand_crop=True")
    if rand_resize:
        steps.append(RandomSizedCropAug(size, 0.08, (3 / 4, 4 / 3), inter_method))
    else:
        steps.append((RandomCropAug if rand_crop else CenterCropAug)(size, inter_method))
    if rand_mirror:
        steps.append(HorizontalFlipAug(0.5))
    colours = colour_steps(mean, std, brightness, contrast, saturation, hue, pca_noise, rand_gray)
    return steps + colours


def colour_steps(
    mean: Any,
    std: Any,
    brightness: float,
    contrast: float,
    saturation: float,
    hue: float,
    pca_noise: float,
    rand_gray: float,
) -> list[Augmenter]:
    """The cast to float32, and the changes of colour that follow it."""
    mean = colour.IMAGENET_MEAN if mean is True else mean
    std = colour.IMAGENET_STD if std is True else std
    if mean is False or std is False:
        raise BadValue("mean and std are arrays, True or None, and not False")
    optional = (
        (True, CastAug()),
        (brightness or contrast or saturation, ColorJitterAug(brightness, contrast, saturation)),
        (hue, HueJitterAug(hue)),
        (pca_noise > 0, LightingAug(pca_noise, colour.EIGENVALUES, colour.EIGENVECTORS)),
        (rand_gray > 0, RandomGrayAug(rand_gray)),
        (mean is not None or std is not None, ColorNormalizeAug(mean, std)),
    )
    return [step for wanted, step in optional if wanted]


def _within(limit: float) -> float:
    return random.uniform(-limit, limit)


def _rgb(src: NDArray) -> Array:
    pixels = pixels_of(src)
    if pixels.shape[2] != 3:
        raise BadValue(f"the image has shape {pixels.shape}, expected 3 channels")
    return pixels
