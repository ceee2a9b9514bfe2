"""`mx.model`: checkpoints, `FeedForward`, and the helpers of training loops written by hand."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from addback.core.missing import explain_missing
from addback.kvstore import KVStore
from addback.module.base_module import BatchEndParam, _notify
from addback.module.checkpoints import latest_epoch, load_checkpoint, load_params, save_checkpoint
from addback.module.feed_forward import FeedForward
from addback.ndarray.array import NDArray

__all__ = [
    "BatchEndParam",
    "FeedForward",
    "latest_epoch",
    "load_checkpoint",
    "load_params",
    "save_checkpoint",
]

# Scripts import these by name. `param_arrays` and `grad_arrays` have a list for each parameter,
# with an array for each device.

_Arrays = Sequence[Sequence[Any]]
_multiple_callbacks = _notify


def _create_kvstore(kvstore: Any, num_device: int, arg_params: Any) -> tuple[KVStore | None, bool]:
    """The store, if one is needed, and whether it is to run the optimizer."""
    if isinstance(kvstore, str):
        kvstore = KVStore(kvstore) if num_device > 1 or "dist" in kvstore else None
    return kvstore, kvstore is not None


def _create_sparse_kvstore(kvstore: Any) -> tuple[KVStore, bool]:
    return kvstore if isinstance(kvstore, KVStore) else KVStore(kvstore), True


def _initialize_kvstore(
    kvstore: KVStore,
    param_arrays: _Arrays,
    arg_params: Mapping[str, NDArray],
    param_names: Sequence[str],
    update_on_kvstore: bool,
) -> None:
    for name, weights in zip(param_names, param_arrays):
        kvstore.init(name, arg_params[name])
        if update_on_kvstore:
            kvstore.pull(name, weights, ignore_sparse=False)


def _update_params_on_kvstore(
    param_arrays: _Arrays, grad_arrays: _Arrays, kvstore: KVStore, param_names: Sequence[str]
) -> None:
    for name, weights, grads in zip(param_names, param_arrays, grad_arrays):
        if grads[0] is not None:
            kvstore.pushpull(name, grads, weights)


def _update_params(
    param_arrays: _Arrays,
    grad_arrays: _Arrays,
    updater: Any,
    num_device: int,
    kvstore: KVStore | None = None,
    param_names: Sequence[str] = (),
) -> None:
    for index, (weights, grads) in enumerate(zip(param_arrays, grad_arrays)):
        if grads[0] is None:
            continue
        if kvstore is not None:
            kvstore.pushpull(param_names[index], grads)
        for device, (weight, grad) in enumerate(zip(weights, grads)):
            updater(index * num_device + device, grad, weight)


explain_missing(globals())
