"""Checks of the arguments that several iterators take."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from typing import Any, TypeVar, get_type_hints

import numpy as np

from addback.core.errors import BadValue
from addback.core.exact import exact_dtype
from addback.core.files import FilePath
from addback.core.types import Array, DType, Shape
from addback.ops.attributes import describe, parser_for

Fields = TypeVar("Fields")


def parsed(name: str, value: Any, kind: Any) -> Any:
    """`value` as a `kind`. Like an operator's attribute, it may be spelled as text."""
    try:
        return parser_for(kind)(value)
    except (TypeError, ValueError, OverflowError):
        raise BadValue(f"{name} is {value!r}, expected {describe(kind)}") from None


def take_fields(record: type[Fields], arguments: dict[str, Any]) -> Fields:
    """A named tuple of the arguments that are its fields, which are removed from `arguments`."""
    kinds = get_type_hints(record)
    return record(**{n: parsed(n, arguments.pop(n), kinds[n]) for n in kinds if n in arguments})


def count(name: str, value: Any, least: int = 1) -> int:
    number: int = parsed(name, value, int)
    if number < least:
        raise BadValue(f"{name} is {number}, expected at least {least}")
    return number


def sizes(name: str, value: Any) -> Shape:
    shape: Shape = parsed(name, value, Shape)
    if not shape or min(shape) < 1:
        raise BadValue(f"{name} is {value!r}, expected positive sizes")
    return shape


def image_shape(value: Any, channels: tuple[int, ...] = (1, 3)) -> Shape:
    shape = sizes("data_shape", value)
    if len(shape) != 3 or shape[0] not in channels:
        raise BadValue(
            f"data_shape is {shape}, expected (channels, height, width) with "
            f"{' or '.join(map(str, channels))} channels"
        )
    return shape


def label_axes(shape: Shape) -> Shape:
    """The shape of one example's label in a batch, where a single number has no axis."""
    return () if shape == (1,) else shape


def check_label(label: Any, label_width: int) -> None:
    if np.size(label) != label_width:
        raise BadValue(f"it has {np.size(label)} labels, but label_width is {label_width}")


def label_dtype(labels: Iterable[Array], label_width: int, wanted: DType | None = None) -> DType:
    """The dtype that keeps the ids among a list's labels. `check_label` refuses other widths."""
    rows = [label for label in labels if label.size == label_width]
    # As one array, int64 rows would be rounded to the float64 of the others.
    is_mixed = len({row.dtype for row in rows}) > 1
    return exact_dtype(np.array(rows, object if is_mixed else None), wanted)


def labels_by_key(path: FilePath, lines: Iterable[tuple[int, Array, str]]) -> dict[int, Array]:
    """The labels that a list gives to records. A line may repeat, but not contradict another."""
    labels: dict[int, Array] = {}
    for key, label, _ in lines:
        first = labels.setdefault(key, label)
        if first is not label and not np.array_equal(first, label):
            raise BadValue(f"{path!s} gives the record {key} different labels on two lines")
    return labels


def part_of(total: int, num_parts: int, part_index: int) -> Array:
    """The consecutive examples of one part. Parts differ in size by at most 1."""
    parts, index = count("num_parts", num_parts), count("part_index", part_index, 0)
    if index >= parts:
        raise BadValue(f"part_index is {index}, expected less than num_parts, which is {parts}")
    if total < parts:
        raise BadValue(f"there are {total} examples, expected at least {parts}")
    return np.arange(total * index // parts, total * (index + 1) // parts)


def refuse_others(
    given: Mapping[str, Any], harmless: Collection[str], neutral: Mapping[str, Any]
) -> None:
    """Accept arguments that cannot change a result, and those left at their neutral value."""
    for name, value in given.items():
        if name in harmless:
            continue
        if name not in neutral:
            raise BadValue(f"there is no argument {name!r}")
        if parsed(name, value, type(neutral[name])) != neutral[name]:
            raise BadValue(f"{name}={value!r} is not supported; only {neutral[name]!r} is")
