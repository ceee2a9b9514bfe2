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

def exponential(
    scale: _t.Any = 1, shape: _t.Any = None, dtype: _t.Any = None, ctx: _Context | None = None,
    out: _NDArray | None = None, **kwargs: _t.Any,
) -> _NDArray:
    """Exponential samples with mean `scale`."""

def exponential_like(
    data: _NDArray | None = None, lam: float = 1.0, *,
    out: _NDArray | _t.Sequence[_NDArray] | None = None,
    req: str | _OpReq | _t.Sequence[str | _OpReq] | None = None, name: str | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _NDArray:
    """Exponential samples with mean 1 / `lam`, shaped like x."""

def gamma(
    alpha: _t.Any = 1, beta: _t.Any = 1, shape: _t.Any = None, dtype: _t.Any = None,
    ctx: _Context | None = None, out: _NDArray | None = None, **kwargs: _t.Any,
) -> _NDArray:
    """Gamma samples with shape `alpha` and scale `beta`."""

def gamma_like(
    data: _NDArray | None = None, alpha: float = 1.0, beta: float = 1.0, *,
    out: _NDArray | _t.Sequence[_NDArray] | None = None,
    req: str | _OpReq | _t.Sequence[str | _OpReq] | None = None, name: str | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _NDArray:
    """Gamma samples with shape `alpha` and scale `beta`, shaped like x."""

def generalized_negative_binomial(
    mu: _t.Any = 1, alpha: _t.Any = 1, shape: _t.Any = None, dtype: _t.Any = None,
    ctx: _Context | None = None, out: _NDArray | None = None, **kwargs: _t.Any,
) -> _NDArray:
    """Counts with mean `mu` and variance mu + alpha * mu ** 2."""

def generalized_negative_binomial_like(
    data: _NDArray | None = None, mu: float = 1.0, alpha: float = 1.0, *,
    out: _NDArray | _t.Sequence[_NDArray] | None = None,
    req: str | _OpReq | _t.Sequence[str | _OpReq] | None = None, name: str | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _NDArray:
    """Counts with mean `mu` and variance mu + alpha * mu ** 2, shaped like x."""

def multinomial(
    data: _NDArray, shape: _t.Any = None, get_prob: bool = False, out: _t.Any = None,
    dtype: _t.Any = 'int32', **kwargs: _t.Any,
) -> _t.Any:
    """Indices drawn with the probabilities along the last axis, `shape` for each distribution.

    With `get_prob`, a list of the indices and their log probabilities."""

def negative_binomial(
    k: _t.Any = 1, p: _t.Any = 1, shape: _t.Any = None, dtype: _t.Any = None,
    ctx: _Context | None = None, out: _NDArray | None = None, **kwargs: _t.Any,
) -> _NDArray:
    """Counts of failures before `k` successes of probability `p`."""

def negative_binomial_like(
    data: _NDArray | None = None, k: float = 1.0, p: float = 1.0, *,
    out: _NDArray | _t.Sequence[_NDArray] | None = None,
    req: str | _OpReq | _t.Sequence[str | _OpReq] | None = None, name: str | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _NDArray:
    """Failures before `k` successes of probability `p`, shaped like x."""

def normal(
    loc: _t.Any = 0, scale: _t.Any = 1, shape: _t.Any = None, dtype: _t.Any = None,
    ctx: _Context | None = None, out: _NDArray | None = None, **kwargs: _t.Any,
) -> _NDArray:
    """Normal samples with mean `loc` and standard deviation `scale`."""

def normal_like(
    data: _NDArray | None = None, loc: float = 0.0, scale: float = 1.0, *,
    out: _NDArray | _t.Sequence[_NDArray] | None = None,
    req: str | _OpReq | _t.Sequence[str | _OpReq] | None = None, name: str | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _NDArray:
    """Normal samples with mean `loc` and standard deviation `scale`, shaped like x."""

def pdf_dirichlet(
    sample: _NDArray | None = None, alpha: _NDArray | None = None, is_log: bool = False, *,
    out: _NDArray | _t.Sequence[_NDArray] | None = None,
    req: str | _OpReq | _t.Sequence[str | _OpReq] | None = None, name: str | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _NDArray:
    """The Dirichlet density of the vectors along the last axis, or with `is_log` its logarithm.

    `alpha` has the leading axes of `sample`, and its last."""

def pdf_exponential(
    sample: _NDArray | None = None, lam: _NDArray | None = None, is_log: bool = False, *,
    out: _NDArray | _t.Sequence[_NDArray] | None = None,
    req: str | _OpReq | _t.Sequence[str | _OpReq] | None = None, name: str | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _NDArray:
    """The exponential density with rate `lam`, or with `is_log` its logarithm.

    `lam` has the leading axes of `sample`."""

def pdf_gamma(
    sample: _NDArray | None = None, alpha: _NDArray | None = None, beta: _NDArray | None = None,
    is_log: bool = False, *, out: _NDArray | _t.Sequence[_NDArray] | None = None,
    req: str | _OpReq | _t.Sequence[str | _OpReq] | None = None, name: str | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _NDArray:
    """The gamma density with shape `alpha` and rate `beta`, or with `is_log` its logarithm.

    The samplers' `beta` is the scale, 1 / rate. The parameters have the leading axes of `sample`."""

def pdf_generalized_negative_binomial(
    sample: _NDArray | None = None, mu: _NDArray | None = None, alpha: _NDArray | None = None,
    is_log: bool = False, *, out: _NDArray | _t.Sequence[_NDArray] | None = None,
    req: str | _OpReq | _t.Sequence[str | _OpReq] | None = None, name: str | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _NDArray:
    """The negative binomial probability with mean `mu` and dispersion `alpha`.

    `is_log` gives its logarithm. The parameters have the leading axes of `sample`."""

def pdf_negative_binomial(
    sample: _NDArray | None = None, k: _NDArray | None = None, p: _NDArray | None = None,
    is_log: bool = False, *, out: _NDArray | _t.Sequence[_NDArray] | None = None,
    req: str | _OpReq | _t.Sequence[str | _OpReq] | None = None, name: str | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _NDArray:
    """The probability of `sample` failures before `k` successes of probability `p` each.

    `is_log` gives its logarithm. The parameters have the leading axes of `sample`."""

def pdf_normal(
    sample: _NDArray | None = None, mu: _NDArray | None = None, sigma: _NDArray | None = None,
    is_log: bool = False, *, out: _NDArray | _t.Sequence[_NDArray] | None = None,
    req: str | _OpReq | _t.Sequence[str | _OpReq] | None = None, name: str | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _NDArray:
    """The normal density with mean `mu` and deviation `sigma`, or with `is_log` its logarithm.

    The parameters have the leading axes of `sample`."""

def pdf_poisson(
    sample: _NDArray | None = None, lam: _NDArray | None = None, is_log: bool = False, *,
    out: _NDArray | _t.Sequence[_NDArray] | None = None,
    req: str | _OpReq | _t.Sequence[str | _OpReq] | None = None, name: str | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _NDArray:
    """The Poisson probability with mean `lam`, or with `is_log` its logarithm.

    `lam` has the leading axes of `sample`."""

def pdf_uniform(
    sample: _NDArray | None = None, low: _NDArray | None = None, high: _NDArray | None = None,
    is_log: bool = False, *, out: _NDArray | _t.Sequence[_NDArray] | None = None,
    req: str | _OpReq | _t.Sequence[str | _OpReq] | None = None, name: str | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _NDArray:
    """The density of the uniform distribution from `low` to `high`, or with `is_log` its logarithm.

    The parameters have the leading axes of `sample`."""

def poisson(
    lam: _t.Any = 1, shape: _t.Any = None, dtype: _t.Any = None, ctx: _Context | None = None,
    out: _NDArray | None = None, **kwargs: _t.Any,
) -> _NDArray:
    """Poisson samples with mean `lam`."""

def poisson_like(
    data: _NDArray | None = None, lam: float = 1.0, *,
    out: _NDArray | _t.Sequence[_NDArray] | None = None,
    req: str | _OpReq | _t.Sequence[str | _OpReq] | None = None, name: str | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _NDArray:
    """Poisson samples with mean `lam`, shaped like x."""

def randint(
    low: int, high: int, shape: _t.Any = None, dtype: _t.Any = None, ctx: _Context | None = None,
    out: _NDArray | None = None, **kwargs: _t.Any,
) -> _NDArray:
    """Integers in [low, high), as int32 by default. The limits are numbers."""

def randn(
    *shape: int, **kwargs: _t.Any,
) -> _NDArray:
    """`normal`, with the shape given as separate sizes."""

def shuffle(
    data: _NDArray, **kwargs: _t.Any,
) -> _NDArray:
    """A copy with the first axis in random order."""

def uniform(
    low: _t.Any = 0, high: _t.Any = 1, shape: _t.Any = None, dtype: _t.Any = None,
    ctx: _Context | None = None, out: _NDArray | None = None, **kwargs: _t.Any,
) -> _NDArray:
    """Uniform samples in [low, high)."""

def uniform_like(
    data: _NDArray | None = None, low: float = 0.0, high: float = 1.0, *,
    out: _NDArray | _t.Sequence[_NDArray] | None = None,
    req: str | _OpReq | _t.Sequence[str | _OpReq] | None = None, name: str | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _NDArray:
    """Uniform samples in [low, high), shaped like x."""

def __getattr__(name: str) -> _t.Any: ...
