"""Many arrays travelling between ranks as a few large ones."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from addback._support.distributed.job import PIECE_BYTES, Job
from addback._support.distributed.sparse import entries_of_rank, summed_entries
from addback.core.entries import Entries
from addback.core.spec import Spec
from addback.core.types import FLOAT16, FLOAT32, DType
from addback.ndarray.array import NDArray
from addback.ndarray.autograd.tape import modes

BUCKET_BYTES = 32 << 20  # closes a bucket; MPI may need as much again for a sum


def describe(arrays: Mapping[Any, NDArray]) -> list[str]:
    return [
        f"{name!r} as {x._spec.dtype}{x.shape}" + (f" {x.stype}" if x._spec.is_sparse else "")
        for name, x in arrays.items()
    ]


class Buckets:
    """`views` has one entry for each array, in the default layout. float16 is summed as float32.

    A sparse array is in no bucket. Its entries travel by themselves, and its view is sparse.
    """

    def __init__(self, job: Job, like: Mapping[Any, NDArray]) -> None:
        self._job, self._items = job, describe(like)
        self._buckets: list[NDArray] = []
        self.views: dict[object, NDArray] = {}
        filling: dict[DType, list[object]] = {}
        sizes: dict[DType, int] = {}
        self._sparse = {name: x._spec for name, x in like.items() if x._spec.is_sparse}
        for name, array in like.items():
            if name in self._sparse:
                continue
            dtype = FLOAT32 if array._spec.dtype == FLOAT16 else array._spec.dtype
            filling.setdefault(dtype, []).append(name)
            sizes[dtype] = sizes.get(dtype, 0) + array.size
            if sizes[dtype] * dtype.itemsize >= BUCKET_BYTES:
                self._close(like, filling.pop(dtype), Spec((sizes.pop(dtype),), dtype))
        for dtype, names in filling.items():
            self._close(like, names, Spec((sizes[dtype],), dtype))

    def _close(self, like: Mapping[Any, NDArray], names: list[object], spec: Spec) -> None:
        bucket, start = NDArray(spec), 0
        self._buckets.append(bucket)
        for name in names:
            self.views[name] = bucket._view(like[name].shape, start)
            start += like[name].size

    def sum(self, action: str, arrays: Mapping[Any, NDArray], settings: Sequence[str]) -> None:
        """Leave in `views` the sum over the ranks, which must have the same `settings`.

        An array that is left out counts as zeros. The sum of bools is whether any is true.
        """
        self._exchange(action, arrays, settings, is_sum=True)

    def broadcast(self, action: str, arrays: Mapping[Any, NDArray]) -> None:
        """Leave in `views` the values of rank 0."""
        self._exchange(action, arrays, (), is_sum=False)

    def _exchange(
        self, action: str, arrays: Mapping[Any, NDArray], settings: Sequence[str], is_sum: bool
    ) -> None:
        job = self._job
        with modes(recording=False):
            for name, view in self.views.items():
                if name not in self._sparse:
                    view[...] = arrays.get(name, 0)
            job.agree(action, [*self._items, *settings])
            for bucket in self._buckets:
                values = bucket._numpy(writable=True)
                addition = job.mpi.LOR if values.dtype == np.bool_ else job.mpi.SUM
                for piece in np.array_split(values, values.nbytes // PIECE_BYTES + 1):
                    if is_sum:
                        job.world.Allreduce(job.mpi.IN_PLACE, piece, addition)
                    else:
                        job.world.Bcast(piece)
        for name, spec in self._sparse.items():
            own = arrays[name]._entries() if name in arrays else Entries.none(spec)
            if is_sum:
                self.views[name] = NDArray._of_entries(summed_entries(job, own))
            else:
                shared = entries_of_rank(job, 0, own)
                self.views[name] = arrays[name] if shared is own else NDArray._of_entries(shared)


def share_from_rank_0(job: Job, action: str, arrays: Mapping[Any, NDArray]) -> None:
    """Overwrite every rank's arrays with those of rank 0."""
    buckets = Buckets(job, arrays)
    buckets.broadcast(action, arrays)
    with modes(recording=False):
        for name, array in arrays.items():
            if buckets.views[name] is not array:
                array[...] = buckets.views[name]
