"""`mx.kv`: a store of arrays by key, in one process or across the ranks of an MPI job."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from addback import optimizer as optimizers
from addback._support.distributed.buckets import Buckets, share_from_rank_0
from addback._support.distributed.job import Job, join
from addback._support.distributed.settings import describe_updater
from addback._support.store_interface import KVStoreBase
from addback.core.entries import Entries, whole_indices
from addback.core.errors import MXNetError, blame
from addback.core.exact import lost_id
from addback.core.files import FilePath
from addback.core.missing import explain_missing
from addback.core.spec import ROW_SPARSE
from addback.executor.bound_arrays import assign_all
from addback.ndarray.array import NDArray
from addback.ndarray.autograd.tape import modes

__all__ = ["KVStore", "KVStoreBase", "create"]

StoreKey = int | str
_LOCAL = ("local", "device", "local_update_cpu", "local_allreduce_cpu", "local_allreduce_device")
_DISTRIBUTED = ("dist_sync", "dist_device_sync", "dist_sync_device", "dist")


def create(name: str = "local") -> Any:
    """A store: "local", "dist_sync" for a job that `mpiexec` started, or a registered class."""
    registered = KVStoreBase.kv_registry.get(str(name).lower())
    return registered() if registered else KVStore(name)


class KVStore(KVStoreBase):
    """Each rank holds the whole store, so every rank must make the same calls in the same order.

    A key is an int or a str, or a list of them. A value is an array or a list of arrays, for each
    key. `priority` orders nothing, since calls are synchronous. A key keeps the storage type of its
    first value, and of sparse values only the entries travel.
    """

    def __init__(self, name: str = "local") -> None:
        if name not in _LOCAL + _DISTRIBUTED:
            raise MXNetError(f"kvstore {name!r} is not supported; use 'local' or 'dist_sync'")
        self._job: Job | None = join() if name in _DISTRIBUTED else None
        self._type = name
        self._values: dict[StoreKey, NDArray] = {}
        self._updater: Callable[[StoreKey, NDArray, NDArray], Any] | None = None

    @property
    def type(self) -> str:
        return self._type

    @property
    def rank(self) -> int:
        return self._job.rank if self._job else 0

    @property
    def num_workers(self) -> int:
        return self._job.size if self._job else 1

    @staticmethod
    def is_capable(capability: str) -> bool:
        """Whether it has a feature. The only one is "optimizer"."""
        return capability.lower() == KVStoreBase.OPTIMIZER

    def init(self, key: Any, value: Any) -> None:
        """Give new keys their first values: those of rank 0."""
        pairs = _grouped(key, value)
        for name, arrays in pairs.items():
            if name in self._values or len(arrays) > 1:
                raise MXNetError(f"key {name!r} is initialized twice")
        with modes(recording=False):
            values = {name: arrays[0].copy() for name, arrays in pairs.items()}
        if self._job:
            share_from_rank_0(self._job, "initialize keys", values)
        self._values |= values

    def push(self, key: Any, value: Any, priority: int = 0) -> None:
        """Sum each key's values over its list and over the ranks, and store the sum.

        With an optimizer, the sum is instead the gradient by which the stored value is updated.
        """
        pairs = _grouped(key, value)
        for name, arrays in pairs.items():
            want = self._stored(name)._spec
            for have in (array._spec for array in arrays):
                if (have.shape, have.dtype) != (want.shape, want.dtype):
                    raise MXNetError(f"key {name!r} holds {want}, but {have} was pushed")
        with modes(recording=False):
            sums = {name: sum(arrays[1:], arrays[0].copy()) for name, arrays in pairs.items()}
            if self._job:
                buckets = Buckets(self._job, sums)
                buckets.sum("push", sums, describe_updater(self._updater))
                sums = {n: buckets.views[n].astype(x.dtype, copy=False) for n, x in sums.items()}
            for name, total in sums.items():
                if self._updater is None:
                    self._values[name][...] = total
                else:
                    self._updater(name, total, self._values[name])

    def pull(
        self, key: Any, out: Any = None, priority: int = 0, ignore_sparse: bool = True
    ) -> None:
        """Copy each key's stored value into its arrays in `out`.

        As in MXNet, sparse ones among them are left as they are, unless `ignore_sparse` is False.
        """
        pairs = _grouped(key, out).items()
        copies = [(f"key {n!r}", x, self._stored(n)) for n, arrays in pairs for x in arrays]
        if ignore_sparse and any(target._spec.is_sparse for _, target, _ in copies):
            warnings.warn(
                "pull leaves sparse arrays as they are; use row_sparse_pull or ignore_sparse=False",
                stacklevel=2,
            )
            copies = [copy for copy in copies if not copy[1]._spec.is_sparse]
        _deliver(copies)

    def row_sparse_pull(
        self, key: Any, out: Any = None, priority: int = 0, row_ids: Any = None
    ) -> None:
        """Make each row-sparse array in `out` store just the rows `row_ids` of its key's value.

        `row_ids` is nested as `out` is, or is one array for all. Ids may repeat, in any order.
        """
        targets = _grouped(key, out)
        if isinstance(row_ids, list | tuple) and len(row_ids) == 1:
            row_ids = row_ids[0] if isinstance(row_ids[0], NDArray) else row_ids
        if isinstance(row_ids, NDArray) and isinstance(key, list | tuple):
            row_ids = [row_ids] * len(key)
        with blame("row_ids"):
            wanted = _grouped(key, row_ids)
        copies = []
        for name, arrays in targets.items():
            value, ids = self._stored(name), wanted[name]
            with blame(f"key {name!r}"):
                if strays := [x.stype for x in arrays if x.stype != ROW_SPARSE]:
                    raise MXNetError(f"out has the storage type {strays[0]}, expected row_sparse")
                if len(ids) not in (1, len(arrays)):
                    raise MXNetError(f"out has {len(arrays)} arrays, but row_ids has {len(ids)}")
                rows = [_rows(value, x) for x in ids] * (len(arrays) // len(ids))
            copies += [(f"key {name!r}", *pair) for pair in zip(arrays, rows)]
        _deliver(copies)

    def pushpull(self, key: Any, value: Any, out: Any = None, priority: int = 0) -> None:
        """`push`, then `pull` into `out`, or else into `value`."""
        self.push(key, value)
        self.pull(key, value if out is None else out, ignore_sparse=False)

    def broadcast(self, key: Any, value: Any, out: Any, priority: int = 0) -> None:
        """`init`, then `pull`: every rank's `out` gets the value of rank 0."""
        self.init(key, value)
        self.pull(key, out, ignore_sparse=False)

    def set_optimizer(self, optimizer: Any) -> None:
        """From now on, `push` updates the stored values with this optimizer."""
        self._set_updater(optimizers.get_updater(optimizer))

    def save_optimizer_states(self, fname: FilePath, dump_optimizer: bool = False) -> None:
        self._optimizing()._save(fname, dump_optimizer)

    def load_optimizer_states(self, fname: FilePath) -> None:
        self._optimizing()._load(fname)

    def set_gradient_compression(self, compression_params: Any) -> None:
        raise MXNetError("gradient compression is not supported")

    def _set_updater(self, updater: Callable[[StoreKey, NDArray, NDArray], Any]) -> None:
        """MXNet's tutorials call this, with a function of the key, the sum and the stored value."""
        self._updater = updater

    def _barrier(self) -> None:
        if self._job:
            self._job.agree("wait at a barrier")

    def _optimizing(self) -> Any:
        if not isinstance(self._updater, optimizers.Updater):
            raise MXNetError("the kvstore has no optimizer; call set_optimizer first")
        return self._updater

    def _stored(self, key: StoreKey) -> NDArray:
        if key not in self._values:
            raise MXNetError(f"key {key!r} is not initialized")
        return self._values[key]


def _rows(table: NDArray, ids: NDArray) -> NDArray:
    """A row-sparse array of these rows alone."""
    if not table.ndim:
        raise MXNetError("the value is a scalar, which has no rows")
    rows = np.unique(whole_indices(ids._elements(), len(table), "row"))
    if table._spec.is_sparse:
        return NDArray._of_entries(table._entries().stored_as(ROW_SPARSE).on(rows))
    return NDArray._of_entries(Entries(table.shape, ROW_SPARSE, rows, table._elements()[rows]))


def _deliver(copies: Sequence[tuple[str, NDArray, NDArray]]) -> None:
    for what, target, value in copies:
        have, want = value._spec.dtype, target._spec.dtype
        if have != want:
            stored = value._entries().values if value._spec.is_sparse else value._elements()
            if (lost := lost_id(stored, want)) is not None:
                raise MXNetError(f"{what} holds {lost}, which {want} cannot; pull it into {have}")
    assign_all(copies)


def _grouped(keys: Any, values: Any) -> dict[StoreKey, list[NDArray]]:
    if not isinstance(keys, list | tuple):
        keys, values = [keys], [values]
    if not isinstance(values, list | tuple) or len(values) != len(keys):
        raise MXNetError(f"{len(keys)} keys need a list of as many values")
    grouped: dict[StoreKey, list[NDArray]] = {}
    for key, value in zip(keys, values):
        arrays: Sequence[Any] = value if isinstance(value, list | tuple) else [value]
        if not isinstance(key, StoreKey):
            raise MXNetError(f"a key is {key!r}, expected an int or a str")
        if not arrays or not all(isinstance(array, NDArray) for array in arrays):
            raise MXNetError(f"key {key!r} needs an NDArray, or a list of them")
        grouped.setdefault(key, []).extend(arrays)
    return grouped


explain_missing(globals())
