"""How many threads the kernels use."""

from __future__ import annotations

from numbers import Integral

from addback.core import _native
from addback.core.errors import MXNetError

MAX_THREADS = 1024


def get_num_threads() -> int:
    """The threads of later calls and binds: at first OMP_NUM_THREADS, else the usable cores."""
    return _native.default_threads()


def set_num_threads(count: int) -> None:
    """Set the threads of later calls and binds. An executor keeps the count it was bound with."""
    if not isinstance(count, int | Integral) or not 1 <= count <= MAX_THREADS:
        raise MXNetError(f"the thread count is {count!r}, expected 1 to {MAX_THREADS}")
    _native.set_default_threads(int(count))
