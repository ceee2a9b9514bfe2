"""CSV files of numbers, which are parsed a passage at a time."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import zip_longest
from typing import NamedTuple, TextIO

import numpy as np

from addback._formats.numerals import (
    Passage,
    may_be_rounded,
    with_decimal_points,
    with_exact_integers,
)
from addback._formats.text_layout import (
    BLANKS,
    SEPARATORS,
    Start,
    bad_line,
    find_start,
    is_value,
    reading_text,
)
from addback.core import _native
from addback.core.errors import MXNetError
from addback.core.exact import exact_dtype, lost_id
from addback.core.files import FilePath
from addback.core.types import FLOAT32, Array, DType

_PASSAGE = 1 << 16  # characters
_FLOAT32_LIMIT = 2**24  # up to here, it holds every integer
_BREAK = "\x1f"  # stands between cells, whatever the file's separator, so that commas are numbers'


class Table(NamedTuple):
    path: FilePath
    values: Array
    start: Start
    gaps: list[int]  # for each empty line below the heading, how many rows are above it

    def check_aligned(self, other: Table) -> None:
        """Rows belong together by position, so a line that is empty in one file alone is a gap."""
        shared = min(len(self.values), len(other.values))
        for passed, (ours, theirs) in enumerate(
            zip_longest(self.gaps, other.gaps, fillvalue=shared)
        ):
            if ours != theirs and (rows := min(ours, theirs)) < shared:
                gapped, full = (self, other) if ours < theirs else (other, self)
                raise MXNetError(
                    f"line {gapped.start.heading_lines + passed + rows + 1} is empty in "
                    f"{gapped.path!s} but not in {full.path!s}, so later rows would be paired "
                    "wrongly; fill it in, or remove it along with any row that belongs to it"
                )


def read_csv(path: FilePath, width: int, dtype: DType | None = None, usual: str = ",") -> Table:
    """The numbers of a file that has `width` of them on each line, in a dtype that keeps ids.

    A single column shows no separator, and is taken to have the `usual` one.
    """
    with reading_text(path) as text:
        if text.seekable():  # else there could be no second reading
            rows = _Rows(text, width, usual)
            if (values := _narrowed(rows, dtype or FLOAT32)) is not None:
                return Table(path, values.reshape(-1, width), rows.start, rows.gaps)
            text.seek(0)
        rows = _Rows(text, width, usual)
        parts = list(rows)
        # Joined as they are, int64 parts would be rounded to the float64 of the others.
        is_mixed = len({part.dtype for part in parts}) > 1
        values = np.concatenate(parts, dtype=object if is_mixed else None)
        parts.clear()
        values = values.astype(exact_dtype(values, dtype), copy=False)
        return Table(path, values, rows.start, rows.gaps)


def _narrowed(rows: _Rows, dtype: DType) -> Array | None:
    """All values in no more memory than `dtype` needs, or None if that might change an id."""
    stored = bytearray()
    for part in rows:
        is_small = dtype.kind == "f" and max(part.max(), -part.min()) <= _FLOAT32_LIMIT
        if not is_small and lost_id(part, dtype) is not None:
            return None
        stored += part.astype(dtype).data
    return np.frombuffer(stored, dtype)


class _Rows:
    """The numbers of a file, as an array for each passage."""

    def __init__(self, text: TextIO, width: int, usual: str) -> None:
        self._text, self._width = text, width
        self._expected = "a number" if width == 1 else f"{width} numbers"
        usual = usual if width == 1 and usual == ";" else ","
        self.start = find_start(text, lambda line: _separator(line, usual), width, self._expected)
        self.gaps = [0] * (self.start.number - 1 - self.start.heading_lines)
        self._count = 0

    def __iter__(self) -> Iterator[Array]:
        first = _cells(self.start.line, self.start.separator).strip()
        may_be_header = self._width > 1 and first.startswith(f"0{_BREAK}1")
        may_be_header = may_be_header and first == _BREAK.join(map(str, range(self._width)))
        for passage in with_decimal_points(self._passages(), self.start.separator):
            if not len(values := self._parse(passage)):
                continue
            if may_be_header:
                cells = _filled_cells(passage)[0 if self._count else self._width :]
                may_be_header = all("." in cell or "e" in cell for cell in cells)
            self._count += len(values)
            yield _exact(values, passage)
        if may_be_header and self._count > 1 and not self.start.heading_lines:
            raise MXNetError(
                f"line {self.start.number} numbers the columns, as the header that pandas writes "
                "does; remove it, or if it is an example, write its 0 as 0.0"
            )

    def _passages(self) -> Iterator[Passage]:
        number, text = self.start.number, self.start.line
        while text := text + self._text.read(_PASSAGE) + self._text.readline():
            text = text.removesuffix("\n")
            yield Passage(number, text, _cells(text, self.start.separator))
            number, text = number + text.count("\n") + 1, ""

    def _parse(self, passage: Passage) -> Array:
        cells = passage.cells.encode(errors="replace")
        read, values, empty = _native.parse_csv(cells, _BREAK, self._width)
        if values is None:
            line, parsed = (text.split("\n")[read] for text in (passage.text, passage.cells))
            raise self._error(passage.number + read, line, parsed.rstrip())
        self.gaps += [self._count + at - passed for passed, at in enumerate(empty)]
        return np.frombuffer(values).reshape(-1, self._width)

    def _error(self, number: int, line: str, parsed: str) -> MXNetError:
        cells, separator = parsed.split(_BREAK), self.start.separator
        wrong = next((at for at, cell in enumerate(cells) if not _is_number(cell)), None)
        if wrong is None:
            advice = "; a decimal comma needs quotes or semicolons"
            return MXNetError(
                f"line {number}: there are {len(cells)} values, but the shape given has "
                f"{self._width}{advice if separator == ',' and len(cells) > self._width else ''}"
            )
        cell = _cells(line, separator).split(_BREAK)[wrong].strip()
        if not cell:
            cause = "a value is missing"
        elif _is_number(cell.replace(",", ".")):
            cause = f"{cell} has another decimal mark than the numbers before it"
        else:
            cause = f"{cell[:40]!r} is not a number"
        separated = f" separated by {SEPARATORS[separator]}" * (self._width > 1)
        return bad_line(number, line, self._expected + separated, f"; {cause}")


def _separator(line: str, usual: str) -> str | None:
    """That of a line of values, or None for any other line."""
    line = line.strip()
    if not all(map(is_value, filter(None, re.split(f"[{BLANKS}]", line)))):
        return None
    if ",\t" in line:
        return ","
    found = next((separator for separator in SEPARATORS if separator in line), usual)
    return usual if found == "," else found


def _cells(text: str, separator: str) -> str:
    if separator == " ":
        return "\n".join(_BREAK.join(line.split()) for line in text.replace('"', "").split("\n"))
    if '"' not in text:
        return text.replace(separator, _BREAK)
    parts = text.split('"')
    parts[::2] = [outside.replace(separator, _BREAK) for outside in parts[::2]]
    return "".join(parts)


def _filled_cells(passage: Passage) -> list[str]:
    return passage.cells.split()  # `_BREAK` counts as white space


def _is_number(cell: str) -> bool:
    with suppress(ValueError):
        float(cell)
        return "_" not in cell and cell.strip().isascii()
    return False


def _exact(values: Array, passage: Passage) -> Array:
    """`values`, with the integers that float64 has rounded read again."""
    if not may_be_rounded(values):
        return values
    cells = _filled_cells(passage)
    with suppress(ValueError, OverflowError):
        return np.array(cells, np.int64).reshape(values.shape)
    return with_exact_integers(values, cells)
