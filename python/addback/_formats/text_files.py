"""Tables in text files: CSV, record indexes and image lists."""

from __future__ import annotations

import io
import reprlib
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from addback.core.errors import MXNetError
from addback.core.files import FilePath, reading, refuse_lfs_pointer
from addback.core.types import Array

T = TypeVar("T")

_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}


def read_csv(path: FilePath, width: int, dtype: Any) -> Array:
    """The numbers of a file that has `width` of them on each line."""

    def parse(line: str) -> tuple[None, Array]:
        row = np.loadtxt([line], dtype, delimiter=",", quotechar='"', comments=None, ndmin=1)
        if len(row) != width:
            raise MXNetError(f"there are {len(row)} values, but the shape given has {width}")
        return None, row

    rows = _parse_lines(path, ",", parse, f"{np.dtype(dtype).name} numbers")
    return np.array([row for _, row in rows], dtype).reshape(-1, width)


def read_index(path: FilePath, key_type: Callable[[str], Any] = int) -> list[tuple[Any, int]]:
    """The keys and byte offsets in an `.idx` file."""

    def parse(line: str) -> tuple[Any, int]:
        key, offset = line.split("\t")
        if int(offset) < 0:
            raise MXNetError(f"the offset {offset} is negative")
        return key_type(key), int(offset)

    return _parse_lines(path, "\t", parse, "a key and a whole number of bytes")


def read_image_list(path: FilePath) -> dict[int, tuple[Array, str]]:
    """The labels and file name of each number in a `.lst` file."""

    def parse(line: str) -> tuple[int, tuple[Array, str]]:
        key, first, *others, name = line.split("\t")
        return int(key), (np.array([first, *others], np.float64), name.strip())

    return dict(_parse_lines(path, "\t", parse, "a number, labels and a file name"))


def _parse_lines(
    path: FilePath, separator: str, parse: Callable[[str], tuple[Any, T]], expected: str
) -> list[tuple[Any, T]]:
    """The key and content of each line that is not empty. No key but None may come twice."""
    rows: list[tuple[Any, T]] = []
    seen: dict[Any, int] = {}
    # Bytes that are not UTF-8 stay as they are in a file name, and fail to parse as a number.
    with reading(path) as file, io.TextIOWrapper(file, "utf-8-sig", "surrogateescape") as text:
        for number, line in enumerate(text, 1):
            # Spreadsheets save empty cells and rows as bare separators.
            if not (line := line.rstrip(f" \t\n{separator}")):
                continue
            try:
                key, content = parse(line)
            except MXNetError as error:
                raise MXNetError(f"line {number}: {error}") from None
            except (ValueError, OverflowError):
                refuse_lfs_pointer(line.encode(errors="replace"))
                raise MXNetError(
                    f"line {number} is {reprlib.repr(line)}, expected {expected}, separated by "
                    f"{_SEPARATORS[separator]}{_likely_cause(line, separator, not rows)}"
                ) from None
            if key is not None and seen.setdefault(key, number) != number:
                raise MXNetError(f"line {number} repeats the key {key!r} of line {seen[key]}")
            rows.append((key, content))
        if not rows:
            raise MXNetError("the file is empty")
    return rows


def _likely_cause(line: str, separator: str, is_first: bool) -> str:
    if "\0" in line:
        return "; the file is not UTF-8 text, so save it as that"
    if is_first and all(
        cell.lstrip("\"'# ")[:1].isalpha() for cell in line.split(separator)[1:] or [line]
    ):
        return "; if it is a header row or a title, remove it"
    for other, name in _SEPARATORS.items():
        if other in line.strip() and (separator not in line or other == ";"):
            return f", not by {name}"
    if not all(cell.strip() for cell in line.split(separator)):
        return "; a value is missing"
    return ""
