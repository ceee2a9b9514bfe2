"""Places where arrays live. The only one is the CPU, which may stand in for a GPU."""

from __future__ import annotations

import os
import threading
from numbers import Integral
from typing import Any, ClassVar, Self

from addback.core.errors import MXNetError

_IDS = 1 << 20

GPU_AS_CPU = "ADDBACK_GPU_AS_CPU"  # the environment variable of `addback run --gpu-as-cpu`
_gpu_as_cpu = os.environ.get(GPU_AS_CPU) == "1"


class Context:
    """A device type and index. Inside `with ctx:` it is the thread's `current_context()`.

    Every context computes on the same cores. An array remembers the one that it was made on, and
    a result has that of its first input.
    """

    devtype2str: ClassVar[dict[int, str]] = {1: "cpu", 2: "gpu", 3: "cpu_pinned", 5: "cpu_shared"}
    devstr2type: ClassVar[dict[str, int]] = {name: code for code, name in devtype2str.items()}

    default_ctx: ClassVar[_Current]
    device_type: str
    device_id: int
    _number: int

    def __init__(self, device_type: str | Context, device_id: int = 0) -> None:
        if isinstance(device_type, Context):
            device_id, device_type = device_type.device_id, device_type.device_type
        if device_type not in self.devstr2type:
            raise MXNetError(f"unknown device type {device_type!r}; use mx.cpu()")
        if not isinstance(device_id, Integral) or not -1 <= device_id < _IDS - 1:
            raise MXNetError(f"the device id is {device_id!r}, expected one from 0 to {_IDS - 2}")
        self.device_type, self.device_id = device_type, int(device_id)
        self._number = (self.device_typeid - 1) * _IDS + self.device_id  # as storage keeps it

    @classmethod
    def _of_number(cls, number: int) -> Context:
        kind, index = divmod(number + 1, _IDS)
        return Context(cls.devtype2str[kind + 1], index - 1)

    @property
    def device_typeid(self) -> int:
        return self.devstr2type[self.device_type]

    def empty_cache(self) -> None:
        """Does nothing, as on MXNet's CPU: it is for the memory pool of a GPU."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Context) and str(self) == str(other)

    def __hash__(self) -> int:
        return hash(str(self))

    def __repr__(self) -> str:
        return f"{self.device_type}({self.device_id})"

    def __enter__(self) -> Self:
        _entered.contexts += (self,)
        return self

    def __exit__(self, *exception: object) -> None:
        _entered.contexts = _entered.contexts[:-1]


class _Entered(threading.local):
    contexts: tuple[Context, ...] = (Context("cpu"),)


class _Current:
    def __get__(self, *_: object) -> Context:
        return current_context()


_entered = _Entered()
Context.default_ctx = _Current()


def cpu(device_id: int = 0) -> Context:
    """The CPU. The index makes no difference to where work runs."""
    return Context("cpu", device_id)


def cpu_pinned(device_id: int = 0) -> Context:
    """The CPU, under MXNet's name for memory that is staged for a GPU."""
    return Context("cpu_pinned", device_id)


def gpu(device_id: int = 0) -> Context:
    """The name of a GPU. Arrays can be put there only under `addback run --gpu-as-cpu`."""
    return Context("gpu", device_id)


def num_gpus() -> int:
    """0, or 1 under `addback run --gpu-as-cpu`."""
    return int(_gpu_as_cpu)


def gpu_memory_info(device_id: int = 0) -> tuple[int, int]:
    """The free and total bytes of the machine's memory, where that stands in for a GPU's."""
    check_context(gpu(device_id))
    page = os.sysconf("SC_PAGE_SIZE")
    return os.sysconf("SC_AVPHYS_PAGES") * page, os.sysconf("SC_PHYS_PAGES") * page


def current_context() -> Context:
    """The context of this thread's innermost `with ctx:`, or `cpu(0)`."""
    return _entered.contexts[-1]


def as_context(ctx: Any) -> Context:
    """The context that a `ctx` argument names: None for the current one, an object or its text."""
    if ctx is None:
        return _entered.contexts[-1]
    if isinstance(ctx, str):
        device_type, _, index = ctx.removesuffix(")").partition("(")
        return Context(device_type, int(index) if index.isdecimal() else 0)
    if not isinstance(ctx, Context):
        raise MXNetError(f"ctx is {ctx!r}, expected a context such as mx.cpu()")
    return ctx


def check_context(ctx: Any) -> Context:
    """`as_context`, for a place where arrays are to be put."""
    context = _entered.contexts[-1] if ctx is None else as_context(ctx)
    if context.device_type == "gpu" and not _gpu_as_cpu:
        raise MXNetError(
            f"{context} is not available: addback has no GPU kernels; use mx.cpu(), or start the "
            "unedited script with `addback run --gpu-as-cpu`"
        )
    return context
