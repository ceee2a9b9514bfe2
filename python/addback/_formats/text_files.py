"""Record indexes (`.idx`) and image lists (`.lst`)."""

from __future__ import annotations

import csv
import os
import re
from collections.abc import Callable
from contextlib import suppress
from itertools import accumulate, chain, pairwise
from typing import Any, TypeVar

from addback._formats.numerals import Passage, parse_numbers, with_decimal_points
from addback._formats.text_layout import (
    BLANKS,
    SEPARATORS,
    bad_line,
    find_start,
    is_value,
    reading_text,
)
from addback.core.errors import BadValue, blame
from addback.core.files import FilePath
from addback.core.types import Array

__all__ = ["parse_numbers", "read_image_list", "read_index"]

T = TypeVar("T")

_IN_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}([.,'\xa0\u202f][0-9]{3})+")
_INDEX_ROW = "a key and a whole number of bytes that is not negative"
_LIST_ROW = "a number, labels and a file name"


def read_index(path: FilePath, key_type: Callable[[str], Any] = int) -> list[tuple[Any, int]]:
    """The key and byte offset on each line of an `.idx` file. Keys may repeat."""

    def parse(line: str, separator: str) -> tuple[Any, int]:
        if key_type is int:
            key, offset = _split(line, separator)
            return _whole(key), _offset(offset)
        if separator == " ":  # a title that ends in a number would pass for a row
            raise ValueError
        # Quotes around the key alone are the key's own.
        key, offset = _split(line, separator) if line.endswith('"') else line.split(separator)
        return key_type(key), _offset(offset)

    return list(_read_rows(path, parse, 2, _INDEX_ROW)[0].values())


def read_image_list(
    path: FilePath, label_width: int | None = None, root: FilePath | None = None
) -> list[tuple[int, Array, str]]:
    """The number, labels and file name on each line of a `.lst` file. Numbers may repeat.

    A name that is a number may be the last label of a line without a name. It is refused unless
    that file is under `root`, or it is all digits and follows `label_width` labels.
    """
    rows, separator = _read_rows(path, _list_row, 3, _LIST_ROW)
    with blame(str(path)):
        for number, (_, cells, name) in rows.items():
            is_number = is_value(name) and _are_numbers(name.replace(",", "."))
            if not is_number or (name.isdecimal() and len(cells.split()) == label_width):
                continue
            if not os.path.isfile(os.path.join(os.fsdecode(root or ""), name)):
                raise BadValue(f"line {number} ends in the number {name}, expected a file name")
        # With a line for each of the file's, so that errors have the right numbers.
        text = "\n".join(rows[n][1] if n in rows else "" for n in range(1, max(rows) + 1))
        (respelled,) = with_decimal_points([Passage(1, text, text)], separator)
        lines = list(filter(None, respelled.cells.split("\n")))
        try:
            labels = parse_numbers(respelled.cells.split())
        except ValueError:
            number = next(n for n, line in zip(rows, lines) if not _are_numbers(line))
            raise bad_line(number, rows[number][1], "numbers as its labels") from None
    bounds = pairwise(accumulate((len(line.split()) for line in lines), initial=0))
    return [(key, labels[a:b], name) for (key, _, name), (a, b) in zip(rows.values(), bounds)]


def _list_row(line: str, separator: str) -> tuple[int, str, str]:
    if separator == " ":
        # The name starts at the first word that is no number, and may have spaces of its own.
        words = line.split()
        count = next((at for at, word in enumerate(words) if not is_value(word)), len(words) - 1)
        key, *labels, name = (cell.strip('"') for cell in line.split(None, count))
    else:
        key, *labels, name = _split(line, separator)
    if not labels or not all(map(str.strip, labels)):
        raise ValueError
    return _whole(key), " ".join(labels), name.strip()


def _read_rows(
    path: FilePath, parse: Callable[[str, str], T], width: int, expected: str
) -> tuple[dict[int, T], str]:
    """Each row by the number of its line, and the file's separator."""

    def separator_of_row(line: str) -> str | None:
        for separator in "\t" if "\t" in line.strip() else SEPARATORS:
            with suppress(ValueError):
                parse(line.rstrip(f" \t\n{separator}"), separator)
                return separator
        return None

    rows = {}
    with reading_text(path) as text:
        start = find_start(text, separator_of_row, width, expected)
        separator, padding = start.separator, f" \t\n{start.separator}"
        for number, line in enumerate(chain([start.line], text), start.number):
            if not line.strip(BLANKS):
                continue
            try:
                rows[number] = parse(line.rstrip(padding), separator)
            except ValueError:
                separated = f", separated by {SEPARATORS[separator]}"
                raise bad_line(number, line, expected + separated) from None
    return rows, separator


def _split(line: str, separator: str) -> list[str]:
    if separator == " ":
        return line.replace('"', "").split()
    if '"' in line:
        with suppress(csv.Error):  # or else the quotes are part of a name
            return next(csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True))
    return line.split(separator)


def _whole(cell: str) -> int:
    return int(cell if cell.isdecimal() else re.sub(r"\.00?\s*$", "", cell))  # 1.000 may be 1000


def _offset(cell: str) -> int:
    if _IN_THOUSANDS.fullmatch(cell):
        cell = re.sub(r"\D", "", cell)
    if (offset := _whole(cell)) < 0:
        raise ValueError
    return offset


def _are_numbers(labels: str) -> bool:
    with suppress(ValueError):
        parse_numbers(labels.split())
        return True
    return False
