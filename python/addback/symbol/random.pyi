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

def exponential(
    scale: _t.Any = 1, shape: _t.Any = None, dtype: _t.Any = None, **kwargs: _t.Any,
) -> _Symbol:
    """Exponential samples with mean `scale`."""

def exponential_like(
    data: _Symbol | None = None, lam: float = 1.0, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Exponential samples with mean 1 / `lam`, shaped like x."""

def gamma(
    alpha: _t.Any = 1, beta: _t.Any = 1, shape: _t.Any = None, dtype: _t.Any = None,
    **kwargs: _t.Any,
) -> _Symbol:
    """Gamma samples with shape `alpha` and scale `beta`."""

def gamma_like(
    data: _Symbol | None = None, alpha: float = 1.0, beta: float = 1.0, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Gamma samples with shape `alpha` and scale `beta`, shaped like x."""

def generalized_negative_binomial(
    mu: _t.Any = 1, alpha: _t.Any = 1, shape: _t.Any = None, dtype: _t.Any = None, **kwargs: _t.Any,
) -> _Symbol:
    """Counts with mean `mu` and variance mu + alpha * mu ** 2."""

def generalized_negative_binomial_like(
    data: _Symbol | None = None, mu: float = 1.0, alpha: float = 1.0, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Counts with mean `mu` and variance mu + alpha * mu ** 2, shaped like x."""

def multinomial(
    data: _Symbol, shape: _t.Any = None, get_prob: bool = True, dtype: _t.Any = 'int32',
    **kwargs: _t.Any,
) -> _Symbol:
    """Indices drawn by the probabilities on `data`'s last axis, and their log probabilities
    unless `get_prob` is false."""

def negative_binomial(
    k: _t.Any = 1, p: _t.Any = 1, shape: _t.Any = None, dtype: _t.Any = None, **kwargs: _t.Any,
) -> _Symbol:
    """Counts of failures before `k` successes of probability `p`."""

def negative_binomial_like(
    data: _Symbol | None = None, k: float = 1.0, p: float = 1.0, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Failures before `k` successes of probability `p`, shaped like x."""

def normal(
    loc: _t.Any = 0, scale: _t.Any = 1, shape: _t.Any = None, dtype: _t.Any = None,
    **kwargs: _t.Any,
) -> _Symbol:
    """Normal samples with mean `loc` and standard deviation `scale`."""

def normal_like(
    data: _Symbol | None = None, loc: float = 0.0, scale: float = 1.0, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Normal samples with mean `loc` and standard deviation `scale`, shaped like x."""

def pdf_dirichlet(
    sample: _Symbol | None = None, alpha: _Symbol | None = None, is_log: bool = False, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The Dirichlet density of the vectors along the last axis, or with `is_log` its logarithm.

    `alpha` has the leading axes of `sample`, and its last."""

def pdf_exponential(
    sample: _Symbol | None = None, lam: _Symbol | None = None, is_log: bool = False, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The exponential density with rate `lam`, or with `is_log` its logarithm.

    `lam` has the leading axes of `sample`."""

def pdf_gamma(
    sample: _Symbol | None = None, alpha: _Symbol | None = None, beta: _Symbol | None = None,
    is_log: bool = False, *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The gamma density with shape `alpha` and rate `beta`, or with `is_log` its logarithm.

    The samplers' `beta` is the scale, 1 / rate. The parameters have the leading axes of `sample`."""

def pdf_generalized_negative_binomial(
    sample: _Symbol | None = None, mu: _Symbol | None = None, alpha: _Symbol | None = None,
    is_log: bool = False, *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The negative binomial probability with mean `mu` and dispersion `alpha`.

    `is_log` gives its logarithm. The parameters have the leading axes of `sample`."""

def pdf_negative_binomial(
    sample: _Symbol | None = None, k: _Symbol | None = None, p: _Symbol | None = None,
    is_log: bool = False, *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The probability of `sample` failures before `k` successes of probability `p` each.

    `is_log` gives its logarithm. The parameters have the leading axes of `sample`."""

def pdf_normal(
    sample: _Symbol | None = None, mu: _Symbol | None = None, sigma: _Symbol | None = None,
    is_log: bool = False, *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The normal density with mean `mu` and deviation `sigma`, or with `is_log` its logarithm.

    The parameters have the leading axes of `sample`."""

def pdf_poisson(
    sample: _Symbol | None = None, lam: _Symbol | None = None, is_log: bool = False, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The Poisson probability with mean `lam`, or with `is_log` its logarithm.

    `lam` has the leading axes of `sample`."""

def pdf_uniform(
    sample: _Symbol | None = None, low: _Symbol | None = None, high: _Symbol | None = None,
    is_log: bool = False, *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The density of the uniform distribution from `low` to `high`, or with `is_log` its logarithm.

    The parameters have the leading axes of `sample`."""

def poisson(
    lam: _t.Any = 1, shape: _t.Any = None, dtype: _t.Any = None, **kwargs: _t.Any,
) -> _Symbol:
    """Poisson samples with mean `lam`."""

def poisson_like(
    data: _Symbol | None = None, lam: float = 1.0, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Poisson samples with mean `lam`, shaped like x."""

def randint(
    low: int, high: int, shape: _t.Any = None, dtype: _t.Any = None, **kwargs: _t.Any,
) -> _Symbol:
    """Integers in [low, high), as int32 by default. The limits are numbers."""

def randn(
    *shape: int, **kwargs: _t.Any,
) -> _Symbol:
    """`normal`, with the shape given as separate sizes."""

def shuffle(
    data: _Symbol, **kwargs: _t.Any,
) -> _Symbol:
    """A copy with the first axis in random order."""

def uniform(
    low: _t.Any = 0, high: _t.Any = 1, shape: _t.Any = None, dtype: _t.Any = None, **kwargs: _t.Any,
) -> _Symbol:
    """Uniform samples in [low, high)."""

def uniform_like(
    data: _Symbol | None = None, low: float = 0.0, high: float = 1.0, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Uniform samples in [low, high), shaped like x."""

def __getattr__(name: str) -> _t.Any: ...
