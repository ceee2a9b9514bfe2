"""The `cv2` module, loaded when the first image needs it."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from addback.core.errors import BadValue, OutOfMemory
from addback.core.extras import require

P = ParamSpec("P")
T = TypeVar("T")


def opencv() -> Any:
    return require("cv2", "image")


def explaining(action: str) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Turn OpenCV's errors in a function into addback's, which say what could not be done."""

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        @wraps(function)
        def call(*args: P.args, **kwargs: P.kwargs) -> T:
            cv2 = opencv()
            try:
                return function(*args, **kwargs)
            except cv2.error as error:
                kind = OutOfMemory if "Insufficient memory" in str(error) else BadValue
                raise kind(f"cannot {action} the image: {str(error).strip()}") from None

        return call

    return decorate


def _stop_using_threads() -> None:
    """A forked child has the locks of OpenCV's pool, but not the threads that would free them."""
    # 0, since 1 would wait for those threads to end.
    if set_threads := getattr(sys.modules.get("cv2"), "setNumThreads", None):
        set_threads(0)


os.register_at_fork(after_in_child=_stop_using_threads)
