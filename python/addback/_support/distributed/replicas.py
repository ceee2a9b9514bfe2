"""Keeping the copies of a network on all ranks identical."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from addback._support.distributed.buckets import Buckets, share_from_rank_0
from addback._support.distributed.job import Job
from addback._support.distributed.settings import describe_updater
from addback.core.errors import MXNetError
from addback.core.spec import ROW_SPARSE
from addback.core.types import Array
from addback.ndarray.array import NDArray

_CHECK_PERIOD = 100  # updates between comparisons of the weights
_BLOCK = 1 << 20  # elements that a comparison reads at a time, to bound the temporaries


Arrays = Mapping[str, NDArray]


class Replicas:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._buckets: Buckets | None = None
        self._trained: list[str] = []
        self._updates = 0

    def share(self, parameters: Arrays) -> None:
        """Start every rank from the values of rank 0, or refuse those that differ in form."""
        share_from_rank_0(self._job, "share the parameters", dict(sorted(parameters.items())))

    def share_common(self, parameters: Arrays) -> None:
        """As `share`, for those that every rank has. Some may still wait for a forward."""
        self._job.agree("list the parameters")
        common = set(parameters).intersection(*self._job.world.allgather(list(parameters)))
        self.share({name: parameters[name] for name in common})

    def global_batch(self, size: int) -> int:
        return sum(self._job.agree("add up the batch sizes", value=size))

    def share_optimizer_states(self, updater: Any) -> None:
        is_source = self._job.rank == 0
        states = updater.get_states() if is_source else b""
        states = self._job.from_rank_0("share the optimizer's states", states)
        if not is_source:
            updater.set_states(states)

    def share_auxiliary_states(self, weights: Arrays, states: Arrays) -> None:
        share_from_rank_0(self._job, "share the states", dict(sorted(states.items())))
        self._check_alike(weights, {})

    def any_continues(self, continues: bool) -> bool:
        """Whether any rank has gradients for one more update."""
        return any(self._job.agree("update the parameters", value=int(continues)))

    def summed(
        self, weights: Arrays, like: Arrays, grads: Arrays, updater: Any
    ) -> dict[str, NDArray]:
        """The sum over the ranks of each gradient that any of them has. `like` has all of them."""
        trained = sorted(like)
        if self._buckets is None or trained != self._trained:
            self._buckets = Buckets(self._job, {name: like[name] for name in trained})
            self._trained = trained
        self._buckets.sum("sum the gradients", grads, describe_updater(updater))
        if self._updates % _CHECK_PERIOD == 0:
            # After the first time, a table is compared only in the rows that this step used.
            sums = self._buckets.views if self._updates else {}
            used = {n: x._entries().keys for n, x in sums.items() if x.stype == ROW_SPARSE}
            self._check_alike(weights, used)
        self._updates += 1
        counts = np.isin(trained, list(grads)).astype(np.int32)
        self._job.world.Allreduce(self._job.mpi.IN_PLACE, counts)
        return {
            name: self._buckets.views[name].astype(like[name].dtype, copy=False)
            for name, count in zip(trained, counts)
            if count
        }

    def _check_alike(self, weights: Arrays, rows: Mapping[Any, Array]) -> None:
        """Refuse weights that a script has changed on some ranks only."""
        ours = [_sums(weights[name], rows.get(name)) for name in self._trained]
        first, *others = self._job.world.allgather(ours)
        for rank, theirs in enumerate(others, 1):
            for name, want, have in zip(self._trained, first, theirs):
                # Processors of different kinds round an update differently.
                if np.abs(np.subtract(have, want)).max() > 1e-4 * max(want[1], have[1]):
                    raise MXNetError(
                        f"{name!r} differs between rank 0 and rank {rank}; in training, "
                        "every rank must change the parameters in the same way"
                    )


def _sums(weight: NDArray, rows: Array | None) -> tuple[float, float]:
    """Of the elements and of their magnitudes, in these rows or in all."""
    if not weight._spec.is_sparse:
        values = weight._elements() if rows is None else weight._elements()[rows]
    elif rows is not None and weight.stype == ROW_SPARSE:
        values = weight._entries().at(rows)
    else:
        values = weight._entries().values
    blocks = np.array_split(values.reshape(-1), values.size // _BLOCK + 1)
    return sum(x.sum(dtype=float) for x in blocks), sum(abs(x).sum(dtype=float) for x in blocks)
