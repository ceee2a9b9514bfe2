"""Updating the copies of the same weights on several contexts, so that they stay equal."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext

from addback.core import randomness
from addback.optimizer.base import Optimizer


def in_lockstep(optimizer: Optimizer, update: Callable[[int], None], contexts: int) -> None:
    """Call `update` with each context's position. All meet the same rates and random numbers.

    The rates are remembered, since a scheduler does not go back to an earlier `num_update`.
    """
    seed = int(randomness.generator().integers(2**63)) if optimizer._is_random else None
    start, optimizer._rates = optimizer.num_update, {}
    try:
        for place in range(contexts):
            optimizer.num_update = start
            with nullcontext() if seed is None else randomness.seeded(seed):
                update(place)
    finally:
        del optimizer._rates
