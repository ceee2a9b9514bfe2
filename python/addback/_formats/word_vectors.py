"""Text files with a token and its vector on each line, as GloVe, fastText and word2vec write."""

from __future__ import annotations

import codecs
import io
import reprlib
import warnings

import numpy as np

from addback.core.errors import BadAssumption
from addback.core.files import FilePath, reading
from addback.core.types import Array


def read_word_vectors(path: FilePath, separator: str, encoding: str) -> dict[str, Array]:
    """The vector of each token. Of a token that comes twice, the first counts."""
    vectors: dict[str, Array] = {}
    width = None
    encoding = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
    with reading(path) as file, io.TextIOWrapper(file, encoding) as text:
        try:
            for number, line in enumerate(text, 1):
                token, *cells = line.rstrip().removesuffix(separator).split(separator)
                if not token and not any(cells):
                    continue
                if width is None and len(cells) == 1 and (token + cells[0]).isdecimal():
                    width = int(cells[0])  # a header: how many vectors there are, and their length
                    continue
                vector = _parsed(cells, width, f"line {number} is {reprlib.repr(line)}", separator)
                width = len(vector)
                if vectors.setdefault(token, vector) is not vector:
                    warnings.warn(f"line {number} repeats {token!r}, and is skipped", stacklevel=2)
        except UnicodeError:
            raise BadAssumption("the text is in another encoding; pass that as encoding") from None
        if not vectors:
            raise BadAssumption("the file has no vectors")
    return vectors


def _parsed(cells: list[str], width: int | None, where: str, separator: str) -> Array:
    try:
        vector = np.array(cells, np.float32)
    except ValueError:
        vector = np.empty(0, np.float32)
    if not len(vector) or width not in (None, len(vector)):
        raise BadAssumption(
            f"{where}, expected a token and {width or 'its'} numbers, separated by {separator!r}"
        )
    return vector
