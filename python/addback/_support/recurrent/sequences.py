"""A sequence is a list with an item for each step, or is merged into one with an axis of time."""

from __future__ import annotations

from typing import Any

from addback.core.errors import BadAssumption


def time_axis(layout: str) -> int:
    if "T" not in layout:
        raise BadAssumption(f"layout is {layout!r}, expected one with a T, such as 'NTC' or 'TNC'")
    return layout.index("T")


def is_merged(sequence: Any) -> bool:
    return not isinstance(sequence, list | tuple)


def as_steps(F: Any, sequence: Any, length: int, axis: int) -> list[Any]:
    if not is_merged(sequence):
        check_length(sequence, length)
        return list(sequence)
    steps = F.split(sequence, axis=axis, num_outputs=length, squeeze_axis=1)
    # `mx.nd` gives a single output without a list, and iterating over that would give its rows.
    return [steps] if length == 1 else list(steps)


def as_merged(F: Any, sequence: Any, length: int, axis: int) -> Any:
    if is_merged(sequence):
        return sequence
    check_length(sequence, length)
    return F.concat(*(F.expand_dims(step, axis=axis) for step in sequence), dim=axis)


def in_form(F: Any, sequence: Any, length: int, axis: int, merged: bool | None) -> Any:
    """Merged, as steps, or for None as it is."""
    if merged is None:
        return sequence
    return (as_merged if merged else as_steps)(F, sequence, length, axis)


def time_moved(F: Any, merged: Any, source: int, destination: int) -> Any:
    return merged if source == destination else F.swapaxes(merged, dim1=destination, dim2=source)


def check_length(steps: Any, length: int) -> None:
    if len(steps) != length:
        raise BadAssumption(f"the sequence has {len(steps)} steps, but length is {length}")
