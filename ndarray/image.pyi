# Written by tools/generate from the operator definitions. Run `make generate` to update it.
# ruff: noqa
# fmt: off
import typing as _t

from numpy.typing import DTypeLike as _DTypeLike

from addback.core.context import Context as _Context
from addback.core.requests import OpReq as _OpReq
from addback.ndarray.array import NDArray as _NDArray

class _Hints(_t.TypedDict, total=False):
    ctx_group: str
    lr_mult: float | str
    wd_mult: float | str
    __layout__: str
    __library__: str

class _AllHints(_Hints, total=False):
    workspace: int
    cudnn_off: bool
    cudnn_tune: str | None

def adjust_lighting(
    data: _NDArray | None = None, alpha: _t.Sequence[float] | float = ..., *,
    out: _NDArray | _t.Sequence[_NDArray] | None = None,
    req: str | _OpReq | _t.Sequence[str | _OpReq] | None = None, name: str | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _NDArray:
    """Adds to RGB images from 0 to 255 `alpha` times ImageNet's three principal colours."""

def crop(
    data: _NDArray | None = None, x: int = ..., y: int = ..., width: int = ..., height: int = ...,
    *, out: _NDArray | _t.Sequence[_NDArray] | None = None,
    req: str | _OpReq | _t.Sequence[str | _OpReq] | None = None, name: str | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _NDArray:
    """The part of a (height, width, channel) image, or of a batch, from column `x` and row `y`."""

def flip_left_right(
    data: _NDArray | None = None, *, out: _NDArray | _t.Sequence[_NDArray] | None = None,
    req: str | _OpReq | _t.Sequence[str | _OpReq] | None = None, name: str | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _NDArray:
    """Mirrors a (height, width, channel) image, or each of a batch."""

def flip_top_bottom(
    data: _NDArray | None = None, *, out: _NDArray | _t.Sequence[_NDArray] | None = None,
    req: str | _OpReq | _t.Sequence[str | _OpReq] | None = None, name: str | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _NDArray:
    """Turns a (height, width, channel) image upside down, or each of a batch."""

def normalize(
    data: _NDArray | None = None, mean: _t.Sequence[float] | float = (0.0,),
    std: _t.Sequence[float] | float = (1.0,), *,
    out: _NDArray | _t.Sequence[_NDArray] | None = None,
    req: str | _OpReq | _t.Sequence[str | _OpReq] | None = None, name: str | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _NDArray:
    """y[c, i, j] = (x[c, i, j] - mean[c]) / std[c], for an image or a batch of them.

    One number for `mean` or `std` serves every channel."""

def random_brightness(
    data: _NDArray | None = None, min_factor: float = ..., max_factor: float = ..., *,
    out: _NDArray | _t.Sequence[_NDArray] | None = None,
    req: str | _OpReq | _t.Sequence[str | _OpReq] | None = None, name: str | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _NDArray:
    """y = f * x, with a factor f drawn for each (height, width, channel) image."""

def random_color_jitter(
    data: _NDArray | None = None, brightness: float = ..., contrast: float = ...,
    saturation: float = ..., hue: float = ..., *,
    out: _NDArray | _t.Sequence[_NDArray] | None = None,
    req: str | _OpReq | _t.Sequence[str | _OpReq] | None = None, name: str | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _NDArray:
    """Changes each image's brightness, contrast, saturation and hue, in a random order.

    Each attribute is the most by which that factor differs from 1."""

def random_contrast(
    data: _NDArray | None = None, min_factor: float = ..., max_factor: float = ..., *,
    out: _NDArray | _t.Sequence[_NDArray] | None = None,
    req: str | _OpReq | _t.Sequence[str | _OpReq] | None = None, name: str | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _NDArray:
    """y = f * x + (1 - f) * the image's mean grey level, with a factor f drawn for each image."""

def random_flip_left_right(
    data: _NDArray | None = None, *, out: _NDArray | _t.Sequence[_NDArray] | None = None,
    req: str | _OpReq | _t.Sequence[str | _OpReq] | None = None, name: str | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _NDArray:
    """Mirrors a (height, width, channel) image half of the time, or each of a batch on its own."""

def random_flip_top_bottom(
    data: _NDArray | None = None, *, out: _NDArray | _t.Sequence[_NDArray] | None = None,
    req: str | _OpReq | _t.Sequence[str | _OpReq] | None = None, name: str | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _NDArray:
    """Turns an image upside down half of the time, or each of a batch on its own."""

def random_hue(
    data: _NDArray | None = None, min_factor: float = ..., max_factor: float = ..., *,
    out: _NDArray | _t.Sequence[_NDArray] | None = None,
    req: str | _OpReq | _t.Sequence[str | _OpReq] | None = None, name: str | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _NDArray:
    """Turns the hue of each RGB image by a drawn number of whole turns, so 0 and 1 keep it."""

def random_lighting(
    data: _NDArray | None = None, alpha_std: float = 0.05, *,
    out: _NDArray | _t.Sequence[_NDArray] | None = None,
    req: str | _OpReq | _t.Sequence[str | _OpReq] | None = None, name: str | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _NDArray:
    """`adjust_lighting`, with `alpha` drawn for each image from a normal distribution."""

def random_saturation(
    data: _NDArray | None = None, min_factor: float = ..., max_factor: float = ..., *,
    out: _NDArray | _t.Sequence[_NDArray] | None = None,
    req: str | _OpReq | _t.Sequence[str | _OpReq] | None = None, name: str | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _NDArray:
    """y = f * x + (1 - f) * the pixel's grey level, with a factor f drawn for each RGB image."""

def resize(
    data: _NDArray | None = None, size: _t.Sequence[int] | int = (), keep_ratio: bool = False,
    interp: int = 1, *, out: _NDArray | _t.Sequence[_NDArray] | None = None,
    req: str | _OpReq | _t.Sequence[str | _OpReq] | None = None, name: str | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _NDArray:
    """Resizes a (height, width, channel) image, or a batch, with OpenCV.

    `size` is (width, height), or one number: both sides, or with `keep_ratio` the shorter one.
    `interp` is 0 for nearest, 1 for bilinear, 2 for bicubic, 3 for area and 4 for Lanczos."""

def to_tensor(
    data: _NDArray | None = None, *, out: _NDArray | _t.Sequence[_NDArray] | None = None,
    req: str | _OpReq | _t.Sequence[str | _OpReq] | None = None, name: str | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _NDArray:
    """y[c, i, j] = x[i, j, c] / 255 in float32, for an image or a batch of them."""

def __getattr__(name: str) -> _t.Any: ...
