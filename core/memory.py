"""Refusing a dense form that the system would grant, and end the process for using."""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import cache

from addback.core.errors import OutOfMemory
from addback.core.quota import memory_quota
from addback.core.spec import Spec


@cache
def memory_bytes() -> int:
    """The machine's memory, or the container's if that is less."""
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return min(installed, memory_quota() or installed)


def check_dense_fit(specs: Iterable[Spec], cause: str) -> None:
    dense = [spec for spec in specs if not spec.is_sparse]
    nbytes = sum(spec.nbytes for spec in dense)
    if nbytes > memory_bytes():
        largest = max(dense, key=lambda spec: spec.nbytes)
        raise OutOfMemory(
            f"{cause}, and with shape {largest.shape} that needs {nbytes / 2**30:,.1f} GiB "
            f"of the {memory_bytes() / 2**30:,.1f} GiB of memory that there is"
        )
