"""The samplers of `mx.np.random`. A parameter is a number or an array, and arrays broadcast."""

from __future__ import annotations

from typing import Any

from addback.core.errors import BadType, BadValue
from addback.ndarray.array import NDArray
from addback.numpy.applying import OPERANDS, Operand, apply, creates
from addback.ops.python_operators import SCALAR_TYPES

__all__ = [
    "beta", "chisquare", "choice", "exponential", "gamma", "gumbel", "logistic", "lognormal",
    "multinomial", "multivariate_normal", "normal", "pareto", "power", "rand", "randint", "randn",
    "rayleigh", "shuffle", "uniform", "weibull",
]  # fmt: skip


def draw(kind: Any, operator: str, parameters: dict[str, Any], ctx: Any, **options: Any) -> Operand:
    """Parameters that are numbers become attributes, and the others inputs."""
    inputs = []
    for name, value in parameters.items():
        is_number = isinstance(value, SCALAR_TYPES)
        options[name] = float(value) if is_number else None
        if not is_number:
            inputs.append(kind._operand(value))
    return kind._create(operator, ctx, *inputs, **options)


@creates
def uniform(
    kind: Any,
    low: Any = 0.0,
    high: Any = 1.0,
    size: Any = None,
    dtype: Any = None,
    ctx: Any = None,
    out: Any = None,
    **kwargs: Any,
) -> Operand:
    """Uniform samples in [low, high)."""
    parameters = {"low": low, "high": high}
    return draw(kind, "_npi_uniform", parameters, ctx, size=size, dtype=dtype, out=out, **kwargs)


@creates
def normal(
    kind: Any,
    loc: Any = 0.0,
    scale: Any = 1.0,
    size: Any = None,
    dtype: Any = None,
    ctx: Any = None,
    out: Any = None,
    **kwargs: Any,
) -> Operand:
    """Normal samples with mean `loc` and standard deviation `scale`, with gradients for both."""
    parameters = {"loc": loc, "scale": scale}
    return draw(kind, "_npi_normal", parameters, ctx, size=size, dtype=dtype, out=out, **kwargs)


@creates
def logistic(
    kind: Any,
    loc: Any = 0.0,
    scale: Any = 1.0,
    size: Any = None,
    ctx: Any = None,
    out: Any = None,
    **kwargs: Any,
) -> Operand:
    """Logistic samples around `loc`, with gradients for both parameters."""
    parameters = {"loc": loc, "scale": scale}
    return draw(kind, "_npi_logistic", parameters, ctx, size=size, out=out, **kwargs)


@creates
def gumbel(
    kind: Any,
    loc: Any = 0.0,
    scale: Any = 1.0,
    size: Any = None,
    ctx: Any = None,
    out: Any = None,
    **kwargs: Any,
) -> Operand:
    """Gumbel samples with the mode `loc`, with gradients for both parameters."""
    parameters = {"loc": loc, "scale": scale}
    return draw(kind, "_npi_gumbel", parameters, ctx, size=size, out=out, **kwargs)


@creates
def exponential(
    kind: Any, scale: Any = 1.0, size: Any = None, ctx: Any = None, out: Any = None, **kwargs: Any
) -> Operand:
    """Exponential samples with mean `scale`, which has a gradient."""
    parameters = {"scale": scale}
    return draw(kind, "_npi_exponential", parameters, ctx, size=size, out=out, **kwargs)


@creates
def rayleigh(
    kind: Any, scale: Any = 1.0, size: Any = None, ctx: Any = None, out: Any = None, **kwargs: Any
) -> Operand:
    """Rayleigh samples with the mode `scale`, which has a gradient."""
    parameters = {"scale": scale}
    return draw(kind, "_npi_rayleigh", parameters, ctx, size=size, out=out, **kwargs)


@creates
def weibull(
    kind: Any, a: Any, size: Any = None, ctx: Any = None, out: Any = None, **kwargs: Any
) -> Operand:
    """Weibull samples with shape `a`, which has a gradient."""
    parameters = {"a": a}
    return draw(kind, "_npi_weibull", parameters, ctx, size=size, out=out, **kwargs)


@creates
def pareto(
    kind: Any, a: Any, size: Any = None, ctx: Any = None, out: Any = None, **kwargs: Any
) -> Operand:
    """Pareto samples from 0 upwards (Lomax) with shape `a`, which has a gradient."""
    parameters = {"a": a}
    return draw(kind, "_npi_pareto", parameters, ctx, size=size, out=out, **kwargs)


@creates
def power(
    kind: Any, a: Any, size: Any = None, ctx: Any = None, out: Any = None, **kwargs: Any
) -> Operand:
    """Samples in [0, 1] with the density a * x ** (a - 1)."""
    parameters = {"a": a}
    return draw(kind, "_npi_powerd", parameters, ctx, size=size, out=out, **kwargs)


@creates
def gamma(
    kind: Any,
    shape: Any,
    scale: Any = 1.0,
    size: Any = None,
    dtype: Any = None,
    ctx: Any = None,
    out: Any = None,
    **kwargs: Any,
) -> Operand:
    """Gamma samples with mean shape * scale."""
    parameters = {"shape": shape, "scale": scale}
    return draw(kind, "_npi_gamma", parameters, ctx, size=size, dtype=dtype, out=out, **kwargs)


@creates
def beta(
    kind: Any, a: Any, b: Any, size: Any = None, dtype: Any = None, ctx: Any = None, **kwargs: Any
) -> Operand:
    """Beta samples with mean a / (a + b)."""
    parameters = {"a": a, "b": b}
    return draw(kind, "_npi_beta", parameters, ctx, size=size, dtype=dtype, **kwargs)


@creates
def rand(kind: Any, *size: int, **kwargs: Any) -> Operand:
    """Uniform samples in [0, 1), with the sizes given one by one."""
    return uniform(kind, size=size, **kwargs)


@creates
def randn(kind: Any, *size: int, **kwargs: Any) -> Operand:
    """Standard normal samples, with the sizes given one by one."""
    return normal(kind, size=size, **kwargs)


@creates
def lognormal(
    kind: Any,
    mean: Any = 0.0,
    sigma: Any = 1.0,
    size: Any = None,
    dtype: Any = None,
    ctx: Any = None,
    out: Any = None,
    **kwargs: Any,
) -> Operand:
    """exp(normal(mean, sigma)), with gradients for both parameters."""
    return apply("_npi_exp", normal(kind, mean, sigma, size, dtype, ctx), out=out, **kwargs)


@creates
def chisquare(kind: Any, df: Any, size: Any = None, dtype: Any = None, ctx: Any = None) -> Operand:
    """Chi-square samples with `df` degrees of freedom."""
    df = df if isinstance(df, SCALAR_TYPES) else kind._operand(df)
    return gamma(kind, df / 2, 2, size, dtype, ctx)


@creates
def randint(
    kind: Any,
    low: int,
    high: int | None = None,
    size: Any = None,
    dtype: Any = None,
    ctx: Any = None,
    out: Any = None,
    **kwargs: Any,
) -> Operand:
    """Uniform integers in [low, high), or in [0, low) without `high`. The default is int64."""
    low, high = (0, low) if high is None else (low, high)
    options = {"shape": () if size is None else size, "dtype": "int64" if dtype is None else dtype}
    bounds = {"low": _number(low), "high": _number(high)}
    return kind._create("_random_randint", ctx, out=out, **bounds, **options, **kwargs)


def _number(x: Any) -> Any:
    return x.asscalar() if isinstance(x, NDArray) else x


@creates
def choice(
    kind: Any,
    a: Any,
    size: Any = None,
    replace: bool = True,
    p: Any = None,
    ctx: Any = None,
    out: Any = None,
    **kwargs: Any,
) -> Operand:
    """Random rows of `a`, or integers below it if it is a number, in proportion to `p`."""
    weights = [] if p is None else [kind._operand(p)]
    options = {"size": size, "replace": replace, "weighted": p is not None}
    if isinstance(a, SCALAR_TYPES):
        return kind._create("_npi_choice", ctx, *weights, a=a, out=out, **options, **kwargs)
    a = kind._operand(a)
    chosen = kind._apply("_npi_choice", a, *weights, a=None, **options)
    return kind._create("take", ctx, a, chosen, out=out, **kwargs)


@creates
def multinomial(
    kind: Any, n: int, pvals: Any, size: Any = None, ctx: Any = None, **kwargs: Any
) -> Operand:
    """How often each class comes up in `n` trials. The last class has the probability left over."""
    if isinstance(pvals, OPERANDS) or (issubclass(kind, NDArray) and hasattr(pvals, "dtype")):
        return kind._create("_npi_multinomial", ctx, kind._operand(pvals), n=n, size=size, **kwargs)
    return kind._create("_npi_multinomial", ctx, n=n, pvals=pvals, size=size, **kwargs)


@creates
def multivariate_normal(
    kind: Any, mean: Any, cov: Any, size: Any = None, check_valid: Any = None, tol: Any = None
) -> Operand:
    """`size` normal vectors for each mean and covariance matrix, whose leading axes broadcast."""
    if check_valid is not None or tol is not None:
        raise BadValue("check_valid and tol are not supported; an invalid cov always raises")
    return apply("_npi_multivariate_normal", kind._operand(mean), kind._operand(cov), size=size)


def shuffle(x: Operand) -> None:
    """Put the rows of `x` in a random order, in place."""
    if not isinstance(x, NDArray):
        raise BadType(f"only an array can be shuffled in place, not a {type(x).__name__}")
    apply("_shuffle", x, out=x)
