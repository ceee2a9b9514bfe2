# Written by tools/generate from the operator definitions. Run `make generate` to update it.
# ruff: noqa
# fmt: off
import typing as _t

from numpy.typing import DTypeLike as _DTypeLike

from addback.core.context import Context as _Context
from addback.core.requests import OpReq as _OpReq
from addback.executor.symbol.symbol import Symbol as _Symbol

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
    data: _Symbol | None = None, alpha: _t.Sequence[float] | float = ..., *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Adds to RGB images from 0 to 255 `alpha` times ImageNet's three principal colours."""

def crop(
    data: _Symbol | None = None, x: int = ..., y: int = ..., width: int = ..., height: int = ..., *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The part of a (height, width, channel) image, or of a batch, from column `x` and row `y`."""

def flip_left_right(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Mirrors a (height, width, channel) image, or each of a batch."""

def flip_top_bottom(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Turns a (height, width, channel) image upside down, or each of a batch."""

def normalize(
    data: _Symbol | None = None, mean: _t.Sequence[float] | float = (0.0,),
    std: _t.Sequence[float] | float = (1.0,), *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y[c, i, j] = (x[c, i, j] - mean[c]) / std[c], for an image or a batch of them.

    One number for `mean` or `std` serves every channel."""

def random_brightness(
    data: _Symbol | None = None, min_factor: float = ..., max_factor: float = ..., *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = f * x, with a factor f drawn for each (height, width, channel) image."""

def random_color_jitter(
    data: _Symbol | None = None, brightness: float = ..., contrast: float = ...,
    saturation: float = ..., hue: float = ..., *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Changes each image's brightness, contrast, saturation and hue, in a random order.

    Each attribute is the most by which that factor differs from 1."""

def random_contrast(
    data: _Symbol | None = None, min_factor: float = ..., max_factor: float = ..., *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = f * x + (1 - f) * the image's mean grey level, with a factor f drawn for each image."""

def random_flip_left_right(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Mirrors a (height, width, channel) image half of the time, or each of a batch on its own."""

def random_flip_top_bottom(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Turns an image upside down half of the time, or each of a batch on its own."""

def random_hue(
    data: _Symbol | None = None, min_factor: float = ..., max_factor: float = ..., *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Turns the hue of each RGB image by a drawn number of whole turns, so 0 and 1 keep it."""

def random_lighting(
    data: _Symbol | None = None, alpha_std: float = 0.05, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """`adjust_lighting`, with `alpha` drawn for each image from a normal distribution."""

def random_saturation(
    data: _Symbol | None = None, min_factor: float = ..., max_factor: float = ..., *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = f * x + (1 - f) * the pixel's grey level, with a factor f drawn for each RGB image."""

def resize(
    data: _Symbol | None = None, size: _t.Sequence[int] | int = (), keep_ratio: bool = False,
    interp: int = 1, *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Resizes a (height, width, channel) image, or a batch, with OpenCV.

    `size` is (width, height), or one number: both sides, or with `keep_ratio` the shorter one.
    `interp` is 0 for nearest, 1 for bilinear, 2 for bicubic, 3 for area and 4 for Lanczos."""

def to_tensor(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y[c, i, j] = x[i, j, c] / 255 in float32, for an image or a batch of them."""

def __getattr__(name: str) -> _t.Any: ...
