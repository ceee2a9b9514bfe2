"""What a test runs in: its context, environment variables, error stream and retries."""

from __future__ import annotations

import functools
import os
import platform
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from addback.core.context import Context, as_context, current_context, num_gpus
from addback.core.errors import BadValue
from addback.io import DataIter


def default_context() -> Context:
    return current_context()


def set_default_context(ctx: Context) -> None:
    """Check `ctx`. Nothing else changes, because every context is the CPU."""
    as_context(ctx)


def default_dtype() -> type:
    return np.float32


def list_gpus() -> range:
    """The indices of the GPUs that addback can use."""
    return range(num_gpus())


def has_tvm_ops() -> bool:
    return False


def is_op_runnable() -> bool:
    """True: only some GPUs cannot run all operators."""
    return True


def is_cd_run() -> bool:
    """Whether `CD_JOB` is 1, as in a release pipeline."""
    return os.environ.get("CD_JOB") == "1"


def is_aarch64_run() -> bool:
    return platform.machine() == "aarch64"


@contextmanager
def environment(*args: Any) -> Iterator[None]:
    """Set variables for a block or function: a name and a value, or a dict. None unsets."""
    if len(args) != 2 and not (len(args) == 1 and isinstance(args[0], Mapping)):
        raise BadValue("expected a name and a value, or one dict")
    wanted = args[0] if len(args) == 1 else {args[0]: args[1]}
    before = {name: os.environ.get(name) for name in wanted}
    try:
        _set_variables(wanted)
        yield
    finally:
        _set_variables(before)


@contextmanager
def discard_stderr() -> Iterator[None]:
    """Silence the process's error stream, for native code too."""
    sys.stderr.flush()
    with open(os.devnull, "wb") as nowhere, open(os.dup(2), "wb") as original:
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            sys.stderr.flush()
            os.dup2(original.fileno(), 2)


def retry(n: int) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """A decorator that gives a random test `n` attempts to pass its assertions."""
    if n < 1:
        raise BadValue(f"n is {n}, expected 1 or more")

    def decorate(test: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(test)
        def attempts(*args: Any, **kwargs: Any) -> Any:
            for _ in range(n - 1):
                with suppress(AssertionError):
                    return test(*args, **kwargs)
            return test(*args, **kwargs)

        return attempts

    return decorate


class DummyIter(DataIter):
    """Gives the first batch of `real_iter` without end, so that a timing leaves out reading."""

    def __init__(self, real_iter: Any) -> None:
        super().__init__(real_iter.batch_size)
        self.real_iter, self.the_batch = real_iter, next(real_iter)
        self.provide_data, self.provide_label = real_iter.provide_data, real_iter.provide_label

    def next(self) -> Any:
        return self.the_batch


def _set_variables(values: Mapping[str, str | None]) -> None:
    for name, value in values.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
