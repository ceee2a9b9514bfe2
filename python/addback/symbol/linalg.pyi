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

def det(
    A: _Symbol | None = None, *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The determinant of each matrix."""

def extractdiag(
    A: _Symbol | None = None, offset: int = 0, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The diagonal of each square matrix that lies `offset` above the main one."""

def extracttrian(
    A: _Symbol | None = None, offset: int = 0, lower: bool = True, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """A triangle of each square matrix, row by row.

    It lies above and on the diagonal of a positive `offset`, or below and on that of a negative
    one. For the main diagonal, `lower` decides."""

def gelqf(
    A: _Symbol | None = None, *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Q and L with A = L @ Q, where Q has orthonormal rows and L is lower triangular.

    A has full rank, and no more rows than columns."""

def gemm(
    A: _Symbol | None = None, B: _Symbol | None = None, C: _Symbol | None = None,
    transpose_a: bool = False, transpose_b: bool = False, alpha: float = 1.0, beta: float = 1.0,
    axis: int = -2, *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = alpha * A @ B + beta * C for each triple of matrices. A and B may be transposed first.

    Rows lie along `axis` and columns along the last axis. The others are batch axes."""

def gemm2(
    A: _Symbol | None = None, B: _Symbol | None = None, transpose_a: bool = False,
    transpose_b: bool = False, alpha: float = 1.0, axis: int = -2, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = alpha * A @ B for each pair of matrices, either of which may be transposed first.

    Rows lie along `axis` and columns along the last axis. The others are batch axes."""

def inverse(
    A: _Symbol | None = None, *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The inverse of each matrix. A singular matrix is refused."""

def makediag(
    A: _Symbol | None = None, offset: int = 0, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Square matrices of zeros, with each vector on the diagonal `offset` above the main one."""

def maketrian(
    A: _Symbol | None = None, offset: int = 0, lower: bool = True, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Square matrices of zeros, with each vector where `extracttrian` would take it from."""

def potrf(
    A: _Symbol | None = None, lower: bool = True, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The lower triangular L with A = L @ L.T, for symmetric positive definite A.

    Only the lower triangle of A is read, and the gradient is symmetric. With `lower=False` it
    reads the upper triangle and gives L.T."""

def potri(
    A: _Symbol | None = None, lower: bool = True, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The inverse of A @ A.T, where A is a lower triangular factor such as `potrf` gives.

    With `lower=False`, that of A.T @ A for upper triangular A."""

def slogdet(
    A: _Symbol | None = None, *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The sign of each matrix's determinant, and the logarithm of its absolute value.

    A singular matrix gives 0 and -inf, and its gradient is NaN."""

def sumlogdiag(
    A: _Symbol | None = None, *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The sum of the logarithms of each square matrix's diagonal."""

def syevd(
    A: _Symbol | None = None, *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """U and L with A = U.T @ diag(L) @ U, for symmetric A. The eigenvalues L ascend.

    Each row of U is an eigenvector whose largest element is positive. Only the lower triangle of A
    is read, and the gradient is symmetric."""

def syrk(
    A: _Symbol | None = None, transpose: bool = False, alpha: float = 1.0, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = alpha * A @ A.T for each matrix, or alpha * A.T @ A with `transpose`."""

def trmm(
    A: _Symbol | None = None, B: _Symbol | None = None, transpose: bool = False,
    rightside: bool = False, lower: bool = True, alpha: float = 1.0, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = alpha * A @ B, or alpha * B @ A with `rightside`. `transpose` transposes A first.

    Only the lower triangle of A is read, or the upper one with `lower=False`."""

def trsm(
    A: _Symbol | None = None, B: _Symbol | None = None, transpose: bool = False,
    rightside: bool = False, lower: bool = True, alpha: float = 1.0, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The y with A @ y = alpha * B, or y @ A = alpha * B with `rightside`.

    `transpose` transposes A first. Only the lower triangle of A is read, or the upper one with
    `lower=False`."""

def __getattr__(name: str) -> _t.Any: ...
