"""`KVStoreBase`: what `gluon.Trainer` needs of a store, such as that of Horovod or BytePS."""

from __future__ import annotations

from typing import Any, ClassVar, TypeVar

from addback._support.class_registry import ClassRegistry
from addback.core.files import FilePath
from addback.ndarray.array import NDArray
from addback.ndarray.autograd.tape import modes

C = TypeVar("C", bound=type)


class KVStoreBase:
    """A subclass defines `broadcast`, `pushpull`, `is_capable` and the three properties.

    One that is capable of `OPTIMIZER` also defines `set_optimizer`, and saves and loads its states.
    """

    OPTIMIZER = "optimizer"
    kv_registry: ClassVar[dict[str, Any]]

    @staticmethod
    def register(klass: C) -> C:
        """A class decorator that lets `mx.kv.create` find a store by its name, in any case."""
        return _REGISTRY.register(klass)

    def broadcast(self, key: Any, value: Any, out: Any, priority: int = 0) -> None:
        """Copy the `value` of rank 0 into every rank's `out`."""
        raise self._lacks("broadcast")

    def pushpull(self, key: Any, value: Any, out: Any = None, priority: int = 0) -> None:
        """Sum `value` over its list and over the ranks, into `out` or else into `value`."""
        raise self._lacks("pushpull")

    def is_capable(self, capability: str) -> bool:
        raise self._lacks("is_capable")

    def set_optimizer(self, optimizer: Any) -> None:
        raise self._lacks("set_optimizer")

    def save_optimizer_states(self, fname: FilePath, dump_optimizer: bool = False) -> None:
        raise self._lacks("save_optimizer_states")

    def load_optimizer_states(self, fname: FilePath) -> None:
        raise self._lacks("load_optimizer_states")

    @property
    def type(self) -> str:
        raise self._lacks("type")

    @property
    def rank(self) -> int:
        raise self._lacks("rank")

    @property
    def num_workers(self) -> int:
        raise self._lacks("num_workers")

    def _lacks(self, name: str) -> NotImplementedError:
        return NotImplementedError(f"the store {type(self).__name__} does not define {name}")


_REGISTRY = ClassRegistry(KVStoreBase, "kvstore")
KVStoreBase.kv_registry = _REGISTRY.classes


@KVStoreBase.register
class TestStore(KVStoreBase):
    """The least that a store can be: it has one rank, and keeps nothing."""

    type, rank, num_workers = "teststore", 0, 1

    def broadcast(self, key: Any, value: Any, out: Any, priority: int = 0) -> None:
        with modes(recording=False):
            for target in _listed(out):
                _listed(value)[0].copyto(target)

    def pushpull(self, key: Any, value: Any, out: Any = None, priority: int = 0) -> None:
        first, *others = _listed(value)
        with modes(recording=False):
            total = sum((x.as_in_context(first.context) for x in others), first)
        self.broadcast(key, total, value if out is None else out)

    @staticmethod
    def is_capable(capability: str) -> bool:
        return False


def _listed(arrays: Any) -> list[NDArray]:
    return [arrays] if isinstance(arrays, NDArray) else list(arrays)
