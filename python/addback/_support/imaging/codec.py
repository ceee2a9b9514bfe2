"""Decoding and encoding. Colours are in OpenCV's order, BGR."""

from __future__ import annotations

from typing import Any

import numpy as np

from addback._support.imaging.colour import saturate
from addback._support.imaging.opencv import explaining, opencv
from addback.core.errors import BadType, BadValue
from addback.core.files import refuse_lfs_pointer
from addback.core.types import Array
from addback.ndarray.array import NDArray

JPEG_START = b"\xff\xd8"
_PNG_START = b"\x89PNG\r\n\x1a\n"
_JPEG_FRAMES = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_JPEG_SCAN, _JPEG_END = 0xDA, b"\xff\xd9"
# More than any camera's. A few damaged bytes could otherwise claim gigabytes.
_MAX_PIXELS = 2**28


def as_bytes(content: Any) -> bytes:
    if isinstance(content, bytes | bytearray | memoryview):
        return bytes(content)
    if isinstance(content, np.ndarray | NDArray) and content.dtype == np.uint8:
        return np.asarray(content).tobytes()
    raise BadType(f"expected bytes or a uint8 array, got a {type(content).__name__}")


@explaining("decode")
def decode(content: bytes, flag: int, upright: bool = False) -> Array:
    """An image in colour (`flag=1`), grey (0) or as stored (-1). `upright` obeys its EXIF."""
    if flag not in (-1, 0, 1):
        raise BadValue(f"the colour flag is {flag!r}, expected 1 (colour), 0 (grey) or -1")
    if not content:
        raise BadValue("cannot decode the image: it is empty")
    if content.startswith(JPEG_START):
        _check_jpeg(content)
    elif content.startswith(_PNG_START) and len(content) >= 24:
        _check_size(int.from_bytes(content[16:20]), int.from_bytes(content[20:24]))
    cv2 = opencv()
    mode = int(flag) if upright else int(flag) | cv2.IMREAD_IGNORE_ORIENTATION
    pixels = cv2.imdecode(np.frombuffer(content, np.uint8), mode)
    if pixels is None:
        refuse_lfs_pointer(content)
        raise BadValue("cannot decode the image: it is damaged, or not an image that OpenCV reads")
    return np.atleast_3d(pixels)


def _check_jpeg(content: bytes) -> None:
    """Some releases of OpenCV make up the rest of a JPEG that is cut short."""
    at = len(JPEG_START)
    while 0 <= (at := content.find(b"\xff", at)) < len(content) - 1:
        marker = content[at + 1]
        if marker == _JPEG_SCAN:
            if content.rfind(_JPEG_END, at) >= 0:
                return
            break
        if marker in _JPEG_FRAMES:
            height, width = content[at + 5 : at + 7], content[at + 7 : at + 9]
            _check_size(int.from_bytes(width), int.from_bytes(height))
        is_filler = marker in (0, 0xFF)
        at += 1 if is_filler else 2 + int.from_bytes(content[at + 2 : at + 4])
    raise BadValue("cannot decode the image: the JPEG is truncated")


def _check_size(width: int, height: int) -> None:
    if width * height > _MAX_PIXELS:
        raise BadValue(
            f"cannot decode the image: it claims {width} by {height} pixels, "
            f"expected at most {_MAX_PIXELS} in all"
        )


@explaining("encode")
def encode(pixels: Array, suffix: str, quality: int) -> bytes:
    """A file of the kind that `suffix` names, in 8 bits unless it is a PNG of uint16."""
    cv2, suffix = opencv(), suffix.lower()
    if not cv2.haveImageWriter(suffix):
        raise BadValue(f"the image format is {suffix!r}, expected one such as '.jpg' or '.png'")
    if pixels.shape[2:] not in ((), (1,), (3,), (4,)) or pixels.ndim < 2 or not pixels.size:
        raise BadValue(f"the image has shape {pixels.shape}, expected 1, 3 or 4 channels last")
    if suffix != ".png" or pixels.dtype != np.uint16:
        pixels = saturate(pixels, np.uint8)
    jpeg = [cv2.IMWRITE_JPEG_QUALITY, min(max(int(quality), 0), 100)]
    options = {
        ".jpg": jpeg,
        ".jpeg": jpeg,
        ".png": [cv2.IMWRITE_PNG_COMPRESSION, min(max(int(quality), 0), 9)],
        ".webp": [cv2.IMWRITE_WEBP_QUALITY, int(quality)],
    }
    is_encoded, content = cv2.imencode(suffix, pixels, options.get(suffix, []))
    if not is_encoded:
        raise BadValue(f"cannot encode an image of shape {pixels.shape} as {suffix!r}")
    return bytes(content)


def to_rgb_in_place(pixels: Array) -> Array:
    """A decoded image with red and blue exchanged, if it has them."""
    cv2 = opencv()
    if code := {3: cv2.COLOR_BGR2RGB, 4: cv2.COLOR_BGRA2RGBA}.get(pixels.shape[2]):
        cv2.cvtColor(pixels, code, pixels)
    return pixels
