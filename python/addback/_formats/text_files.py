"""Tables in text files: CSV, record indexes and image lists."""

from __future__ import annotations

import io
import re
import reprlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from addback.core.errors import MXNetError, blame
from addback.core.exact import FLOAT64_LIMIT, exact_dtype
from addback.core.files import FilePath, reading, refuse_lfs_pointer
from addback.core.types import Array, DType

T = TypeVar("T")

_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_INTEGER = re.compile(r'[\s"]*([+-]?[0-9]+)(\.0*)?[\s"]*')


class Table(NamedTuple):
    path: FilePath
    values: Array
    lines: Array  # the line number of each row

    def check_aligned(self, other: Table) -> None:
        """Rows belong together by position, so a line that is empty in one file alone is a gap."""
        shared = min(len(self.lines), len(other.lines))
        if (unequal := np.flatnonzero(self.lines[:shared] != other.lines[:shared])).size:
            full, gapped = sorted((self, other), key=lambda table: table.lines[unequal[0]])
            raise MXNetError(
                f"line {full.lines[unequal[0]]} is empty in {gapped.path!s} but not in "
                f"{full.path!s}, so later rows would be paired wrongly; fill it in, or remove it "
                "along with any row that belongs to it"
            )


def read_csv(path: FilePath, width: int, dtype: DType | None = None) -> Table:
    """The numbers of a file that has `width` of them on each line, in a dtype that keeps ids."""
    undecimal: list[str] = []  # the first two lines that have a number without a decimal point

    def parse(line: str) -> tuple[None, Array]:
        row = np.loadtxt([line], delimiter=",", quotechar='"', comments=None, ndmin=1)
        if len(row) != width:
            raise MXNetError(f"there are {len(row)} values, but the shape given has {width}")
        if len(undecimal) < 2 and not all("." in x or "e" in x for x in line.split(",")):
            undecimal.append(line.replace('"', ""))
        return None, _with_exact_integers(row, lambda: line.split(","))

    rows, lines = _parse_lines(path, ",", parse, "numbers")
    values = np.array([row for _, row in rows])
    with blame(str(path)):
        is_numbered = undecimal == [",".join(map(str, range(width)))]
        if is_numbered and min(values.shape) > 1 and (values[0] == range(width)).all():
            raise MXNetError(
                f"line {lines[0]} numbers the columns, as the header that pandas writes does; "
                "remove it, or if it is an example, write its 0 as 0.0"
            )
        return Table(path, values.astype(exact_dtype(values, dtype), copy=False), np.array(lines))


def parse_numbers(cells: Sequence[str]) -> Array:
    """As float64, or as Python's numbers if that would round an integer."""
    return _with_exact_integers(np.array(cells, np.float64), lambda: cells)


def _with_exact_integers(row: Array, cells: Callable[[], Sequence[str]]) -> Array:
    if not (abs(row) >= FLOAT64_LIMIT).any():
        return row
    matches = map(_INTEGER.fullmatch, cells())
    return np.array([int(m[1]) if m else x for m, x in zip(matches, row.tolist())], object)


def read_index(path: FilePath, key_type: Callable[[str], Any] = int) -> list[tuple[Any, int]]:
    """The keys and byte offsets in an `.idx` file."""

    def parse(line: str) -> tuple[Any, int]:
        key, offset = line.split("\t")
        if int(offset) < 0:
            raise MXNetError(f"the offset {offset} is negative")
        return key_type(key), int(offset)

    return _parse_lines(path, "\t", parse, "a key and a whole number of bytes")[0]


def read_image_list(path: FilePath) -> dict[int, tuple[Array, str]]:
    """The labels and file name of each number in a `.lst` file."""

    def parse(line: str) -> tuple[int, tuple[Array, str]]:
        key, first, *others, name = line.split("\t")
        return int(key), (parse_numbers([first, *others]), name.strip())

    return dict(_parse_lines(path, "\t", parse, "a number, labels and a file name")[0])


def _parse_lines(
    path: FilePath, separator: str, parse: Callable[[str], tuple[Any, T]], expected: str
) -> tuple[list[tuple[Any, T]], list[int]]:
    """The key and content of each line that is not empty, and the numbers of those lines.

    No key but None may come twice.
    """
    numbers: list[int] = []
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
            numbers.append(number)
        if not rows:
            raise MXNetError("the file is empty")
    return rows, numbers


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
