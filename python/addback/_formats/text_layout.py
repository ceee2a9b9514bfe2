"""What all tables in text files share: separators, and the titles and headers above the rows."""

from __future__ import annotations

import io
import re
import reprlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, TextIO

from addback.core.errors import MXNetError
from addback.core.files import FilePath, reading, refuse_lfs_pointer

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
BLANKS = ' \t\n\xa0,;|"'  # all that an empty row of a spreadsheet holds

# What stands where a number should: one in any spelling or with a unit, or a mark for none.
_VALUE = re.compile(
    r"[^\w#]*[0-9][0-9.,'\u2019]*(e[+-]?[0-9]+|[a-z%]{1,2})?\W*"
    r"|[+-]?(nan|inf|infinity)|#?n/?a|null|none|true|false|#[a-z/0]+[!?]|[-?.]",
    re.IGNORECASE,
)


class Start(NamedTuple):
    """The first row of a table."""

    number: int  # of its line
    line: str
    separator: str
    heading_lines: int  # how many lines at the top belong to a title or header


@contextmanager
def reading_text(path: FilePath) -> Iterator[TextIO]:
    # Bytes that are not UTF-8 stay as they are in a file name, and fail to parse as a number.
    with reading(path) as file, io.TextIOWrapper(file, "utf-8-sig", "surrogateescape") as text:
        yield text


def is_value(cell: str) -> bool:
    return _VALUE.fullmatch(cell.strip(' \t\n"')) is not None


def find_start(
    text: TextIO, separator_of_row: Callable[[str], str | None], width: int, expected: str
) -> Start:
    """Read to the first row, of `width` cells. `separator_of_row` gives None for other lines."""
    first = last = None  # of the lines above the rows, each with its number
    for number, line in enumerate(iter(text.readline, ""), 1):
        if not line.strip(BLANKS):
            continue
        if "\0" in line:
            raise MXNetError(f"line {number} is not UTF-8 text; save the file as that")
        refuse_lfs_pointer(line[:99].encode(errors="replace"))
        if (separator := separator_of_row(line)) is None:
            first, last = first or (number, line), (number, line)
        elif last is None:
            return Start(number, line, separator, 0)
        else:
            cells = last[1].rstrip(BLANKS).split(separator)
            if _may_be_row(cells, width):
                cause = "; if it is a header or a title, remove it or the numbers in it"
                raise bad_line(*last, expected, cause)
            # An empty line sets a title apart, but below a header it is an empty row.
            return Start(number, line, separator, last[0] if len(cells) >= width else number - 1)
    raise MXNetError("the file is empty") if first is None else bad_line(*first, expected)


def _may_be_row(cells: list[str], width: int) -> bool:
    """Whether the line just above the rows could be a damaged one, which must not be skipped."""
    if is_value(cells[0]) or not any(map(str.isalpha, "".join(cells))):
        return True
    return len(cells) >= width and not cells[0].startswith("#") and any(map(is_value, cells))


def bad_line(number: int, line: str, expected: str, cause: str = "") -> MXNetError:
    shown = reprlib.repr(line.rstrip("\n"))
    return MXNetError(f"line {number} is {shown}, expected {expected}{cause}")
