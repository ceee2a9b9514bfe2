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

def gemm(
    A: _NDArray | None = None, B: _NDArray | None = None, C: _NDArray | None = None,
    transpose_a: bool = False, transpose_b: bool = False, alpha: float = 1.0, beta: float = 1.0,
    axis: int = -2, *, out: _NDArray | _t.Sequence[_NDArray] | None = None,
    req: str | _OpReq | _t.Sequence[str | _OpReq] | None = None, name: str | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _NDArray:
    """y = alpha * A @ B + beta * C for each triple of matrices. A and B may be transposed first.

    Rows lie along `axis` and columns along the last axis. The others are batch axes."""

def gemm2(
    A: _NDArray | None = None, B: _NDArray | None = None, transpose_a: bool = False,
    transpose_b: bool = False, alpha: float = 1.0, axis: int = -2, *,
    out: _NDArray | _t.Sequence[_NDArray] | None = None,
    req: str | _OpReq | _t.Sequence[str | _OpReq] | None = None, name: str | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _NDArray:
    """y = alpha * A @ B for each pair of matrices, either of which may be transposed first.

    Rows lie along `axis` and columns along the last axis. The others are batch axes."""

def __getattr__(name: str) -> _t.Any: ...
