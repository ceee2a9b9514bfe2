"""Functions on images of height, width and channels. Sizes are pairs of width and height."""

from __future__ import annotations

import math
import random
from typing import Any

import numpy as np

from addback._support.imaging.codec import as_bytes, decode, to_rgb_in_place
from addback._support.imaging.geometry import add_border, interpolation, resize, short_side_size
from addback.core.errors import BadType, BadValue
from addback.core.files import FilePath, reading
from addback.core.types import Array
from addback.ndarray.array import NDArray
from addback.ndarray.creation import array, from_numpy
from addback.ndarray.kinds import in_mode

Size = tuple[int, int]
Cropped = tuple[NDArray, tuple[int, int, int, int]]

_CROP_ATTEMPTS = 10


def pixels_of(src: Any) -> Array:
    if not isinstance(src, NDArray | np.ndarray):
        raise BadType(f"the image is a {type(src).__name__}, expected an NDArray")
    if src.ndim != 3 or not src.size:
        raise BadValue(f"the image has shape {src.shape}, expected (height, width, channels)")
    return src._elements() if isinstance(src, NDArray) else src


def as_image(pixels: Array) -> NDArray:
    return in_mode(array(pixels, dtype=pixels.dtype))


def _handed_over(fresh: Array, out: NDArray | None = None) -> NDArray:
    """Pixels that nothing else holds, as an array in the same memory or copied to `out`."""
    image = in_mode(from_numpy(np.ascontiguousarray(fresh)))
    return image if out is None else image.copyto(out)


def imread(
    filename: FilePath, flag: int = 1, to_rgb: bool = True, out: NDArray | None = None
) -> NDArray:
    """The image in a file. See `imdecode`."""
    with reading(filename) as file:
        return imdecode(file.read(), flag, to_rgb, out)


def imdecode(buf: Any, flag: int = 1, to_rgb: bool = True, out: NDArray | None = None) -> NDArray:
    """An encoded image as uint8: in RGB, or BGR without `to_rgb`, or grey with `flag=0`."""
    if flag not in (0, 1):
        raise BadValue(f"flag is {flag!r}, expected 1 (colour) or 0 (grey)")
    pixels = decode(as_bytes(buf), flag)
    return _handed_over(to_rgb_in_place(pixels) if to_rgb else pixels, out)


def imresize(src: NDArray, w: int, h: int, interp: int = 1, out: NDArray | None = None) -> NDArray:
    """The image at a new size.

    `interp` is 0 (nearest), 1 (bilinear), 2 (bicubic), 3 (area), 4 (Lanczos), 9 (bicubic to
    enlarge, area to shrink) or 10 (random).
    """
    return _handed_over(resize(pixels_of(src), w, h, interp, random.randrange), out)


def _get_interp_method(interp: int, sizes: tuple[int, ...] = ()) -> int:
    """What `interp` comes to for the old and the new height and width. GluonCV calls it."""
    return interpolation(interp, sizes[:2], sizes[2:], random.randrange)


def resize_short(src: NDArray, size: int, interp: int = 2) -> NDArray:
    """The image, scaled so that its shorter side is `size`."""
    return imresize(src, *short_side_size(pixels_of(src), size), interp)


def scale_down(src_size: Size, size: Size) -> Size:
    """`size`, shrunk in proportion until it fits `src_size`."""
    width: float
    height: float
    width, height = size
    if src_size[1] < height:
        width, height = width * src_size[1] / height, src_size[1]
    if src_size[0] < width:
        width, height = src_size[0], height * src_size[0] / width
    return int(width), int(height)


def fixed_crop(
    src: NDArray, x0: int, y0: int, w: int, h: int, size: Size | None = None, interp: int = 2
) -> NDArray:
    """The window of `w` by `h` at (`x0`, `y0`), resized to `size` if that is given."""
    pixels = pixels_of(src)
    rows, columns = pixels.shape[:2]
    if not (0 <= x0 < x0 + w <= columns and 0 <= y0 < y0 + h <= rows):
        raise BadValue(f"{w} by {h} at ({x0}, {y0}) is not inside an image of {columns} by {rows}")
    window = pixels[y0 : y0 + h, x0 : x0 + w]
    if size is not None and tuple(size) != (w, h):
        return _handed_over(resize(window, size[0], size[1], interp, random.randrange))
    return as_image(window)


def center_crop(src: NDArray, size: Size, interp: int = 2) -> Cropped:
    """The centre of the image at `size`, and its (x, y, width, height) in the image."""
    rows, columns = pixels_of(src).shape[:2]
    width, height = scale_down((columns, rows), size)
    box = ((columns - width) // 2, (rows - height) // 2, width, height)
    return fixed_crop(src, *box, size, interp), box


def random_crop(src: NDArray, size: Size, interp: int = 2) -> Cropped:
    """Like `center_crop`, at a random position."""
    rows, columns = pixels_of(src).shape[:2]
    return _crop_anywhere(src, *scale_down((columns, rows), size), size, interp)


def random_size_crop(
    src: NDArray, size: Size, area: Any, ratio: tuple[float, float], interp: int = 2
) -> Cropped:
    """Like `random_crop`, of a random share of the `area` (a range or a minimum) and `ratio`."""
    rows, columns = pixels_of(src).shape[:2]
    least, most = area if np.iterable(area) else (area, 1.0)
    if min(least, most) < 0 or min(ratio) <= 0:
        raise BadValue(f"area is {area} and ratio is {ratio}, expected positive numbers")
    for _ in range(_CROP_ATTEMPTS):
        target = random.uniform(least, most) * (rows * columns)
        aspect = math.exp(random.uniform(math.log(ratio[0]), math.log(ratio[1])))
        width, height = round(math.sqrt(target * aspect)), round(math.sqrt(target / aspect))
        if 0 < width <= columns and 0 < height <= rows:
            return _crop_anywhere(src, width, height, size, interp)
    return center_crop(src, size, interp)


def _crop_anywhere(src: NDArray, width: int, height: int, size: Size, interp: int) -> Cropped:
    left, top = random.randint(0, src.shape[1] - width), random.randint(0, src.shape[0] - height)
    return fixed_crop(src, left, top, width, height, size, interp), (left, top, width, height)


def color_normalize(src: Any, mean: Any, std: Any = None) -> Any:
    """(src - mean) / std, in `src` itself as in MXNet. An integer image gives new float32."""
    if np.dtype(src.dtype).kind != "f":
        src = src.astype(np.float32)
    convert: Any = array if isinstance(src, NDArray) else np.asarray
    if mean is not None:
        src -= convert(mean if np.ndim(mean) else [mean], dtype=src.dtype)
    if std is not None:
        src /= convert(std if np.ndim(std) else [std], dtype=src.dtype)
    return src


def copyMakeBorder(
    src: NDArray,
    top: int,
    bot: int,
    left: int,
    right: int,
    type: int = 0,
    value: float = 0,
    values: Any = (),
    out: NDArray | None = None,
) -> NDArray:
    """The image inside a border.

    `type` is 0 (`value`, or `values` by channel), 1 (the edge repeated), 2 (mirrored with the
    edge), 3 (wrapped) or 4 (mirrored without the edge).
    """
    pixels = pixels_of(src)
    if min(top, bot, left, right) < 0:
        raise BadValue(f"the border is {(top, bot, left, right)}, expected no negative size")
    if type not in range(5):
        raise BadValue(f"type is {type!r}, expected 0 to 4")
    channels = pixels.shape[2]
    fill = [*values, *[0] * channels][:channels] if len(values) else value
    return _handed_over(add_border(pixels, (top, bot, left, right), fill, type), out)
