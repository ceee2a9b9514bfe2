"""How a `Trainer` uses a store that is not addback's own, such as Horovod's."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from addback.core.errors import BadValue
from addback.kvstore import KVStoreBase
from addback.ndarray.array import NDArray
from addback.ndarray.autograd.tape import modes
from addback.ndarray.creation import array
from addback.ndarray.invoke import call
from addback.optimizer import Optimizer

Weights = Mapping[int, list[NDArray]]  # each parameter's arrays, by its position


class PluginStore:
    """Its keys are the positions of `count` parameters. The key `count` tells which are fresh."""

    def __init__(self, store: Any, count: int) -> None:
        self._store, self._count = store, count
        self.updates: bool | None = None  # whether the store runs the optimizer, once started

    def start(self, optimizer: Optimizer, update_on_kvstore: bool | None) -> None:
        if self.updates is not None:  # again, the store would drop its states
            return
        store = self._store
        is_capable = store.is_capable(KVStoreBase.OPTIMIZER)
        if update_on_kvstore and not is_capable:
            raise BadValue(f"the store {store.type!r} cannot do update_on_kvstore=True")
        self.updates = is_capable if update_on_kvstore is None else update_on_kvstore
        if self.updates:
            store.set_optimizer(optimizer)
        if store.num_workers > 1:
            counts = array([0] * self._count)
            store.broadcast(self._count, counts, [counts])

    def share(self, weights: Weights) -> None:
        with modes(recording=False):
            for index, arrays in weights.items():
                self._store.broadcast(index, arrays[0], list(arrays))

    def push_and_pull(self, trained: Weights) -> None:
        """Replace the gradients by their sums, or the weights by their next values."""
        store = self._store
        fresh = [any(x._fresh_grad for x in trained.get(i, ())) for i in range(self._count)]
        if store.num_workers > 1:  # all ranks must exchange the same gradients
            counts = array(fresh, dtype="float32")
            store.pushpull(self._count, [counts])
            fresh = (counts.asnumpy() > 0).tolist()
        for index, arrays in trained.items():
            if not fresh[index]:
                continue
            grads = [x.grad for x in arrays]
            for x in arrays:
                if not x._fresh_grad:
                    call(NDArray, "zeros_like", x.grad).copyto(x.grad)
                x._fresh_grad = True
            if self.updates:
                store.pushpull(index, grads, out=list(arrays), priority=-index)
            else:
                store.pushpull(index, grads, priority=-index)
