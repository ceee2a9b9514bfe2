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

def normalize(
    data: _NDArray | None = None, mean: _t.Sequence[float] | float = (0.0,),
    std: _t.Sequence[float] | float = (1.0,), *,
    out: _NDArray | _t.Sequence[_NDArray] | None = None,
    req: str | _OpReq | _t.Sequence[str | _OpReq] | None = None, name: str | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _NDArray:
    """y[c, i, j] = (x[c, i, j] - mean[c]) / std[c], for an image or a batch of them.

    One number for `mean` or `std` serves every channel."""

def to_tensor(
    data: _NDArray | None = None, *, out: _NDArray | _t.Sequence[_NDArray] | None = None,
    req: str | _OpReq | _t.Sequence[str | _OpReq] | None = None, name: str | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _NDArray:
    """y[c, i, j] = x[i, j, c] / 255 in float32, for an image or a batch of them."""

def __getattr__(name: str) -> _t.Any: ...
