"""Decoding and encoding, on Pillow."""

from __future__ import annotations

import io
from typing import Any

import numpy as np

from addback.core.errors import BadType, BadValue
from addback.core.extras import require
from addback.core.files import refuse_lfs_pointer
from addback.core.types import Array
from addback.ndarray.array import NDArray

# Those that OpenCV reads too. Some of Pillow's others start an outside program.
_READABLE = ("JPEG", "PNG", "BMP", "PPM", "TIFF", "WEBP")
_WRITABLE = {".jpg": "JPEG", ".jpeg": "JPEG", ".png": "PNG"}


def as_bytes(content: Any) -> bytes:
    if isinstance(content, bytes | bytearray | memoryview):
        return bytes(content)
    if isinstance(content, np.ndarray | NDArray) and content.dtype == np.uint8:
        return np.asarray(content).tobytes()
    raise BadType(f"expected bytes or a uint8 array, got a {type(content).__name__}")


def decode(content: bytes, flag: int, upright: bool = False) -> Array:
    """An image in RGB (`flag=1`), grey (0) or as stored (-1). `upright` applies EXIF rotation."""
    if flag not in (-1, 0, 1):
        raise BadValue(f"the colour flag is {flag!r}, expected 1 (colour), 0 (grey) or -1")
    refuse_lfs_pointer(content)
    pillow = require("PIL.Image", "image")
    try:
        image = pillow.open(io.BytesIO(content), formats=_READABLE)
        if flag == 0:
            image.draft("L", None)  # a JPEG holds its grey values
        if upright:
            image = require("PIL.ImageOps", "image").exif_transpose(image)
        if image.mode.startswith("I;16"):
            if flag == -1:
                return np.asarray(image)[..., None]
            image = pillow.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        if image.mode in ("I", "F"):
            raise ValueError("its samples have 32 bits")
        mode = _stored_mode(image) if flag == -1 else "RGB" if flag else "L"
        return np.atleast_3d(np.asarray(image if image.mode == mode else image.convert(mode)))
    except pillow.UnidentifiedImageError:
        raise BadValue(f"not an image in any of the formats {', '.join(_READABLE)}") from None
    except Exception as error:  # Pillow's decoders raise many kinds for a damaged image
        raise BadValue(f"cannot decode the image: {error}") from error


def _stored_mode(image: Any) -> str:
    if image.mode in ("1", "L"):
        return "L"
    return "RGBA" if "A" in image.mode or "transparency" in image.info else "RGB"


def encode(pixels: Array, suffix: str, quality: int) -> bytes:
    """A JPEG or PNG file. Values are rounded and clipped to 8 bits, but for 16-bit grey PNG."""
    if (kind := _WRITABLE.get(suffix.lower())) is None:
        raise BadValue(f"the image format is {suffix!r}, expected one of {', '.join(_WRITABLE)}")
    if pixels.shape[2:] not in ((), (1,), (3,), (4,)) or pixels.ndim < 2 or not pixels.size:
        raise BadValue(f"the image has shape {pixels.shape}, expected 1, 3 or 4 channels last")
    pixels = pixels[..., 0] if pixels.shape[2:] == (1,) else pixels
    if kind == "JPEG" or pixels.dtype != np.uint16:
        pixels = saturate(pixels, np.uint8)
    elif pixels.ndim == 3:
        raise BadValue("16-bit colour images are not supported")
    image, file = require("PIL.Image", "image").fromarray(pixels), io.BytesIO()
    if kind == "JPEG":
        image = image.convert("RGB") if image.mode == "RGBA" else image
        image.save(file, kind, quality=min(max(quality, 0), 100))
    else:
        image.save(file, kind, compress_level=min(max(quality, 0), 9))
    return file.getvalue()


def swap_red_and_blue(pixels: Array) -> Array:
    if pixels.ndim != 3 or pixels.shape[2] not in (3, 4):
        return pixels
    return pixels[..., [2, 1, 0, 3][: pixels.shape[2]]]


def saturate(values: Array, dtype: Any) -> Array:
    """`values` in `dtype`: rounded and clipped, if that is an integer type."""
    if np.dtype(dtype).kind in "iu" and values.dtype != dtype:
        values = np.rint(values)
        values = values.clip(np.iinfo(dtype).min, np.iinfo(dtype).max)
    return values.astype(dtype, copy=False)
