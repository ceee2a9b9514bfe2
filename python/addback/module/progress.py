"""The progress bar of one pass over data."""

from __future__ import annotations

import sys
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any

from addback._support.distributed.job import is_follower


class Progress:
    """Counts batches on a terminal. Elsewhere, or without tqdm, it shows nothing."""

    def __init__(self, title: str, total: int | None) -> None:
        self._bar: Any = None
        if sys.stderr is not None and sys.stderr.isatty() and not is_follower():
            with suppress(ImportError):
                from tqdm import tqdm

                self._bar = tqdm(desc=title, total=total, unit="batch", leave=False)

    def advance(self) -> None:
        if self._bar is not None:
            self._bar.update()

    def hidden(self) -> AbstractContextManager[Any]:
        """Takes the bar off the screen, so that what is printed gets a line of its own."""
        return nullcontext() if self._bar is None else self._bar.external_write_mode(sys.stderr)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
