"""Pieces of text that blocks describe themselves with. Libraries import both by name."""

from __future__ import annotations

from collections.abc import Iterable


def _indent(text: str, spaces: int) -> str:
    """All lines but the first, which goes on from a label."""
    return text.replace("\n", "\n" + " " * spaces)


def _brief_print_list(items: Iterable[object], limit: int = 7) -> str:
    quoted = [f"'{item}'" for item in items]
    if len(quoted) > limit:
        quoted[limit // 2 : -limit // 2] = ["..."]
    return ", ".join(quoted)
