"""`mx.random`: the seed, and the samplers of `mx.nd.random`."""

from __future__ import annotations

import numpy as np

from addback.core.context import Context, as_context
from addback.core.errors import BadValue
from addback.core.randomness import reseed
from addback.ndarray.random import (
    exponential,
    gamma,
    generalized_negative_binomial,
    multinomial,
    negative_binomial,
    normal,
    poisson,
    randint,
    randn,
    shuffle,
    uniform,
)

__all__ = [
    "exponential",
    "gamma",
    "generalized_negative_binomial",
    "multinomial",
    "negative_binomial",
    "normal",
    "poisson",
    "randint",
    "randn",
    "seed",
    "shuffle",
    "uniform",
]


def seed(seed_state: int, ctx: Context | str = "all") -> None:
    """Make later samples and dropout masks repeatable. The numbers differ from MXNet's."""
    if ctx != "all":
        as_context(ctx)
    if not isinstance(seed_state, int | np.integer):
        raise BadValue(f"the seed is {seed_state!r}, expected an integer")
    reseed(int(seed_state))
