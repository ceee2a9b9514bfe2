"""`mx.contrib.autograd`: the older form of `mx.autograd`, where training and recording are one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import wraps
from typing import Any

from addback import autograd
from addback.autograd import mark_variables
from addback.core.errors import BadAssumption
from addback.core.missing import explain_missing
from addback.ndarray.array import NDArray

__all__ = [
    "TrainingStateScope",
    "backward",
    "compute_gradient",
    "grad",
    "grad_and_loss",
    "mark_variables",
    "set_is_training",
    "test_section",
    "train_section",
]


def set_is_training(is_train: bool) -> bool:
    """Turn recording and training mode on or off, and return whether training mode was on."""
    autograd.set_recording(is_train)
    return autograd.set_training(is_train)


def TrainingStateScope(enter_state: bool) -> AbstractContextManager[None]:
    """`train_section` or `test_section`."""
    return autograd.record() if enter_state else autograd.pause()


def train_section() -> AbstractContextManager[None]:
    """`mx.autograd.record()`."""
    return autograd.record()


def test_section() -> AbstractContextManager[None]:
    """`mx.autograd.pause()`."""
    return autograd.pause()


def backward(outputs: Any, out_grads: Any = None, retain_graph: bool = False) -> None:
    """`mx.autograd.backward`."""
    autograd.backward(outputs, out_grads, retain_graph)


def compute_gradient(outputs: Any) -> None:
    """`backward`, with head gradients of ones."""
    autograd.backward(outputs)


def grad_and_loss(
    func: Callable[..., Any], argnum: int | Sequence[int] | None = None
) -> Callable[..., tuple[list[NDArray], Any]]:
    """A function that gives the gradients of the arguments `argnum`, and `func`'s result."""

    @wraps(func)
    def differentiated(*args: Any) -> tuple[list[NDArray], Any]:
        positions = [argnum] if isinstance(argnum, int) else argnum
        variables = list(args) if positions is None else [args[i] for i in positions]
        if not all(isinstance(x, NDArray) for x in variables):
            raise BadAssumption("an argument that is differentiated must be an NDArray")
        grads = [x.zeros_like() for x in variables]
        mark_variables(variables, grads)
        with autograd.record():
            result = func(*args)
        autograd.backward(result)
        return grads, result

    return differentiated


def grad(
    func: Callable[..., Any], argnum: int | Sequence[int] | None = None
) -> Callable[..., list[NDArray]]:
    """`grad_and_loss`, for the gradients alone."""
    both = grad_and_loss(func, argnum)
    return wraps(func)(lambda *args: both(*args)[0])


explain_missing(globals())
