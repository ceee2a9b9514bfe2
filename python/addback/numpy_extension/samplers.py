"""The functions of `mx.npx.random`."""

from __future__ import annotations

from typing import Any

from addback import random
from addback.core.errors import BadValue
from addback.numpy.applying import Operand, creates
from addback.numpy.functions.random import draw

__all__ = ["bernoulli", "normal_n", "seed", "uniform_n"]


def seed(seed: int, ctx: Any = "all") -> None:
    """Make later samples and dropout masks repeatable, as `mx.random.seed` does."""
    random.seed(seed, ctx)


@creates
def bernoulli(
    kind: Any,
    prob: Any = None,
    logit: Any = None,
    size: Any = None,
    dtype: Any = None,
    ctx: Any = None,
    out: Any = None,
    **kwargs: Any,
) -> Operand:
    """1 with the probability `prob`, or sigmoid(`logit`), and else 0."""
    if (prob is None) == (logit is None):
        raise BadValue("bernoulli takes either prob or logit")
    parameter = {"logit": logit} if prob is None else {"prob": prob}
    options = {"prob": None, "logit": None, "is_logit": prob is None, "size": size, "dtype": dtype}
    return draw(kind, "_npi_bernoulli", parameter, ctx, out=out, **options, **kwargs)


@creates
def uniform_n(
    kind: Any,
    low: Any = 0.0,
    high: Any = 1.0,
    batch_shape: Any = None,
    dtype: Any = None,
    ctx: Any = None,
) -> Operand:
    """`np.random.uniform`, with `batch_shape` in front of the parameters' shape."""
    parameters = {"low": low, "high": high}
    return draw(kind, "_npi_uniform_n", parameters, ctx, size=batch_shape, dtype=dtype)


@creates
def normal_n(
    kind: Any,
    loc: Any = 0.0,
    scale: Any = 1.0,
    batch_shape: Any = None,
    dtype: Any = None,
    ctx: Any = None,
) -> Operand:
    """`np.random.normal`, with `batch_shape` in front of the parameters' shape."""
    parameters = {"loc": loc, "scale": scale}
    return draw(kind, "_npi_normal_n", parameters, ctx, size=batch_shape, dtype=dtype)
