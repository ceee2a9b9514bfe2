"""The settings of the calling thread that change how a call is lowered."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple


class Settings(NamedTuple):
    preferred: tuple[str, ...] = ()  # libraries to try first
    np_shape: bool = False  # rank 0 is a scalar and a size of 0 is empty, not unknown
    np_array: bool = False  # Gluon makes the arrays of `mx.np`
    fuses: bool = True


class _Current(threading.local):
    settings = Settings(("numpy",) if os.environ.get("MXNET_MKLDNN_ENABLED") == "0" else ())


current = _Current()


@contextmanager
def changed(**changes: Any) -> Iterator[None]:
    before = current.settings
    current.settings = before._replace(**changes)
    try:
        yield
    finally:
        current.settings = before
