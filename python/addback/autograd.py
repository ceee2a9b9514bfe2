"""Automatic differentiation of imperative calls. Its modes belong to the calling thread."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

from addback.core.errors import MXNetError
from addback.core.missing import explain_missing
from addback.core.requests import as_request
from addback.executor.symbol.from_tape import recorded_symbol
from addback.executor.symbol.symbol import Symbol
from addback.ndarray.array import NDArray
from addback.ndarray.autograd import backprop, tape
from addback.ndarray.custom.function import Function

__all__ = [
    "Function",
    "NDArray",  # scripts get this and Symbol from `from mxnet.autograd import *`
    "Symbol",
    "backward",
    "get_symbol",
    "grad",
    "is_recording",
    "is_training",
    "mark_variables",
    "pause",
    "predict_mode",
    "record",
    "set_recording",
    "set_training",
    "train_mode",
]

_Arrays = NDArray | Sequence[NDArray]


def record(train_mode: bool = True) -> AbstractContextManager[None]:
    """Inside this block, calls are recorded so that `backward` can differentiate them."""
    return tape.modes(recording=True, training=train_mode)


def pause(train_mode: bool = False) -> AbstractContextManager[None]:
    """Inside this block, nothing is recorded."""
    return tape.modes(recording=False, training=train_mode)


def train_mode() -> AbstractContextManager[None]:
    """Inside this block, BatchNorm and Dropout behave as in training."""
    return tape.modes(training=True)


def predict_mode() -> AbstractContextManager[None]:
    """Inside this block, BatchNorm and Dropout behave as in inference."""
    return tape.modes(training=False)


def is_recording() -> bool:
    return tape.state.recording


def is_training() -> bool:
    return tape.state.training


def set_recording(is_recording: bool) -> bool:
    """Turn recording on or off, and return what it was."""
    before, tape.state.recording = tape.state.recording, bool(is_recording)
    return before


def set_training(train_mode: bool) -> bool:
    """Turn training mode on or off, and return what it was."""
    before, tape.state.training = tape.state.training, bool(train_mode)
    return before


def mark_variables(
    variables: _Arrays, gradients: _Arrays, grad_reqs: str | Sequence[str] = "write"
) -> None:
    """Like `attach_grad`, with gradient buffers of the caller's."""
    arrays, grads = _listed(variables), _listed(gradients)
    reqs = [grad_reqs] * len(arrays) if isinstance(grad_reqs, str) else grad_reqs
    forms = [[(x.shape, x.dtype) for x in side] for side in (arrays, grads)]
    if forms[0] != forms[1] or len(reqs) != len(arrays):
        raise MXNetError("each variable needs one request, and a gradient of its shape and dtype")
    for array, buffer, req in zip(arrays, grads, [as_request(req) for req in reqs]):
        array._origin = tape.Leaf(buffer, req)


def backward(
    heads: _Arrays, head_grads: Any = None, retain_graph: bool = False, train_mode: bool = True
) -> None:
    """Write or add the gradient of every array with `attach_grad` that `heads` came from.

    A call is differentiated in the mode that it was recorded in. A head gradient of None is ones.
    """
    backprop.backward(*_paired(heads, head_grads), retain_graph, train_mode)


def grad(
    heads: _Arrays,
    variables: _Arrays,
    head_grads: Any = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    train_mode: bool = True,
) -> list[NDArray]:
    """The gradients of `variables`, as a list of new arrays, which `create_graph` records."""
    retain = create_graph if retain_graph is None else retain_graph
    return backprop.gradients(
        *_paired(heads, head_grads), _listed(variables), retain, train_mode, create_graph
    )


def get_symbol(x: NDArray) -> Symbol:
    """The recorded computation of `x`, whose inputs are named `var0`, `var1` and so on."""
    return recorded_symbol(_listed([x])[0])


def _listed(arrays: _Arrays) -> list[NDArray]:
    listed: list[Any] = list(arrays) if isinstance(arrays, list | tuple) else [arrays]
    if not listed or not all(isinstance(array, NDArray) for array in listed):
        raise MXNetError("expected an NDArray, or a list of at least one")
    return listed


def _paired(heads: _Arrays, grads: Any) -> tuple[list[NDArray], list[Any]]:
    arrays = _listed(heads)
    if not isinstance(grads, list | tuple):
        grads = [None] * len(arrays) if grads is None else [grads]
    if len(grads) != len(arrays):
        raise MXNetError(f"got {len(grads)} head gradients for {len(arrays)} heads")
    return arrays, list(grads)


explain_missing(globals())
