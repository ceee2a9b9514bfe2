"""Choosing among the kernel libraries: "native", "onednn" and "numpy"."""

from __future__ import annotations

from contextlib import AbstractContextManager

from addback.core import settings
from addback.ops.lowering.choice import check_library

__all__ = ["prefer", "unfused"]


def prefer(*libraries: str) -> AbstractContextManager[None]:
    """Try these libraries first, for this thread's calls and binds inside the block.

    A node's own `__library__` attribute still comes before them.
    """
    for library in libraries:
        check_library(library)
    return settings.changed(preferred=libraries)


def unfused() -> AbstractContextManager[None]:
    """Executors that this thread binds inside the block run every node as a kernel of its own."""
    return settings.changed(fuses=False)
