"""How many threads the kernels use."""

from __future__ import annotations

import os
from numbers import Integral

from addback.core import _native
from addback.core.errors import MXNetError
from addback.core.quota import quota_in_cores

MAX_THREADS = 1024


def get_num_threads() -> int:
    """The threads of later calls and binds.

    At first it is OMP_NUM_THREADS, else the usable cores, up to a container's CPU quota.
    """
    return _native.default_threads()


def set_num_threads(count: int) -> None:
    """Set the threads of later calls and binds. An executor keeps the count it was bound with."""
    if not isinstance(count, int | Integral) or not 1 <= count <= MAX_THREADS:
        raise MXNetError(f"the thread count is {count!r}, expected 1 to {MAX_THREADS}")
    _native.set_default_threads(int(count))


def _keep_within_quota() -> None:
    """More threads would use up the quota early in each period, and then all stand still."""
    if not os.environ.get("OMP_NUM_THREADS") and (quota := quota_in_cores()):
        set_num_threads(min(get_num_threads(), quota, MAX_THREADS))


_keep_within_quota()
