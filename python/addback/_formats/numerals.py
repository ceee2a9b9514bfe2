"""Numbers as people write them: decimal commas, groups of thousands, and long integers."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from addback.core.errors import MXNetError
from addback.core.exact import FLOAT64_LIMIT
from addback.core.types import Array

_INTEGER = re.compile(r"\s*([+-]?[0-9]+)(\.0*)?\s*")
_MARKED = re.compile(r"(?<![0-9])[0-9]*[.,][0-9.,]*")
_EITHER = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")  # a fraction, or thousands
_OTHER = {".": ",", ",": "."}
_GROUPED = {
    mark: re.compile(rf"(?<![0-9.,])[1-9][0-9]{{0,2}}([{other}'\u2019\xa0\u202f][0-9]{{3}})+(?!\d)")
    for mark, other in _OTHER.items()
}


class Passage(NamedTuple):
    """Whole lines of a file."""

    number: int  # of the first
    text: str  # as written
    cells: str  # the same lines without quotes, and with no comma as a separator


def with_decimal_points(passages: Iterable[Passage], separator: str) -> Iterator[Passage]:
    """The passages of a file, with their cells spelled as Python spells numbers.

    A file has one decimal mark. Passages wait until a number has shown which it is.
    """
    mark, waiting = None, []
    for passage in passages:
        waiting.append(passage)
        if mark is None and separator == "," and "." in passage.cells and '"' not in passage.text:
            mark = "."
        mark = mark or _decimal_mark(passage.cells)
        if mark or not ("." in waiting[0].cells or "," in waiting[0].cells):
            yield from (_respelled(ready, mark or ".") for ready in waiting)
            waiting.clear()
    # What is left has only numbers such as 1,234. Semicolons are used where that is a fraction.
    doubtful = next((passage for passage in waiting if "," in passage.cells), None)
    if doubtful and (separator != ";" or any("." in passage.cells for passage in waiting)):
        found = next(m for m in _MARKED.finditer(doubtful.cells) if "," in m[0])
        number = doubtful.number + doubtful.cells.count("\n", 0, found.start())
        raise MXNetError(
            f"line {number}: {found[0]} may have a decimal comma or a separator of thousands; "
            "save the numbers with decimal points, and without such separators"
        )
    yield from (_respelled(ready, "," if doubtful else ".") for ready in waiting)


def _decimal_mark(cells: str) -> str | None:
    if "." in cells or "," in cells:
        for found in _MARKED.finditer(cells):
            if not _EITHER.fullmatch(numeral := found[0]):
                last = max(".,", key=numeral.rfind)
                return last if numeral.count(last) == 1 else _OTHER[last]
    return None


def _respelled(passage: Passage, mark: str) -> Passage:
    cells = passage.cells
    if _OTHER[mark] in cells or "'" in cells or not cells.isascii():
        cells = _GROUPED[mark].sub(lambda found: re.sub(r"\D", "", found[0]), cells)
        # The other mark, where it groups no thousands, must not pass for a decimal one.
        cells = cells.replace(_OTHER[mark], "?").replace("\u2212", "-").replace("\xa0", " ")
    return passage._replace(cells=cells.replace(mark, "."))


def parse_numbers(cells: Sequence[str]) -> Array:
    """As float64, or as Python's numbers if that would round an integer."""
    values = np.array(cells, np.float64)
    return with_exact_integers(values, cells) if may_be_rounded(values) else values


def may_be_rounded(values: Array) -> bool:
    return bool(np.isfinite(values[abs(values) >= FLOAT64_LIMIT]).any())


def with_exact_integers(values: Array, cells: Iterable[str]) -> Array:
    """`values` as Python's numbers, with each integer read again from its cell."""
    pairs = zip(map(_INTEGER.fullmatch, cells), values.ravel().tolist())
    return np.array([int(m[1]) if m else x for m, x in pairs], object).reshape(values.shape)
