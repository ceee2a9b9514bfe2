"""Sequences and start states, for `unroll`. Users' own cells call these by MXNet's names."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from addback import ndarray, symbol
from addback._support.recurrent.sequences import (
    as_steps,
    check_length,
    is_merged,
    time_axis,
    time_moved,
)
from addback.core.errors import BadAssumption
from addback.core.types import as_dtype
from addback.executor.symbol.symbol import Symbol
from addback.gluon.parameter.shapes import unknown_size
from addback.ndarray.array import NDArray


def first_tensor(sequence: Any) -> Any:
    first = sequence if is_merged(sequence) else next(iter(sequence), None)
    if not isinstance(first, NDArray | Symbol):
        raise BadAssumption(
            f"a sequence is an NDArray, a Symbol or a list of them, got {type(first).__name__}"
        )
    return first


def namespace_of(sequence: Any) -> Any:
    return symbol if isinstance(first_tensor(sequence), Symbol) else ndarray


def _format_sequence(
    length: int | None, inputs: Any, layout: str, merge: bool | None, in_layout: str | None = None
) -> tuple[Any, int, Any, int]:
    """The sequence merged, as steps or for None as it is; its axis of time; F; its batch size.

    The batch size of symbols is 0. A merged sequence comes in `in_layout`, and leaves in `layout`.
    """
    F, axis, source = namespace_of(inputs), time_axis(layout), time_axis(in_layout or layout)
    if not is_merged(inputs):
        check_length(inputs, len(inputs) if length is None else length)
        batch_size = 0 if F is symbol else inputs[0].shape[0]
        return F.stack(*inputs, axis=axis) if merge else inputs, axis, F, batch_size
    batch_size = 0 if F is symbol else inputs.shape[(in_layout or layout).find("N")]
    if merge is None or merge:
        return time_moved(F, inputs, source, axis), axis, F, batch_size
    steps = length if F is symbol else inputs.shape[source]
    if length not in (None, steps):
        raise BadAssumption(
            f"the sequence has {steps} steps in layout {in_layout or layout!r}, "
            f"but length is {length}"
        )
    if steps is None or (F is symbol and len(inputs._heads) != 1):
        raise BadAssumption("a symbol to unroll needs a length and one output; list a group's")
    return as_steps(F, inputs, steps, source), axis, F, batch_size


def _get_begin_state(cell: Any, F: Any, begin_state: Any, inputs: Any, batch_size: int) -> Any:
    """`begin_state`, or for None zeros that suit the inputs."""
    if begin_state is not None:
        return begin_state
    if F is symbol:
        weight = next(iter(cell.collect_params().values()), None)
        dtype = np.float32 if weight is None else weight.dtype
        return _zeros_for(cell, F, batch_size or unknown_size(), dtype)
    first = first_tensor(inputs)
    with first.context:
        return _zeros_for(cell, F, batch_size, first.dtype)


def _zeros_for(cell: Any, F: Any, batch_size: int, dtype: Any) -> Any:
    # A user's `begin_state` may take no dtype, and a cell may take whole numbers to embed.
    is_usual = as_dtype(dtype) not in (np.float16, np.float64)
    options = {} if is_usual else {"dtype": dtype}
    return cell.begin_state(func=F.zeros, batch_size=batch_size, **options)


def _mask_sequence_variable_length(
    F: Any, data: Any, length: int, valid_length: Any, time_axis: int, merge: bool | None
) -> Any:
    """The sequence with zeros from each sample's `valid_length` on, merged or as steps."""
    merged = data if is_merged(data) else F.stack(*data, axis=time_axis)
    masked = F.SequenceMask(merged, valid_length, use_sequence_length=True, axis=time_axis)
    return masked if merge else as_steps(F, masked, length, time_axis)


def _reverse_sequences(sequences: Any, unroll_step: int, valid_length: Any = None) -> list[Any]:
    """The steps backward. What follows a sample's `valid_length` stays where it is."""
    if valid_length is None:
        return list(reversed(sequences))
    F = namespace_of(sequences)
    merged = F.SequenceReverse(F.stack(*sequences, axis=0), valid_length, use_sequence_length=True)
    return as_steps(F, merged, unroll_step, 0)


def _cells_state_info(cells: Iterable[Any], batch_size: int) -> list[Any]:
    return [info for cell in cells for info in cell.state_info(batch_size)]


def _cells_begin_state(cells: Iterable[Any], **kwargs: Any) -> list[Any]:
    return [state for cell in cells for state in cell.begin_state(**kwargs)]
