"""Showing text that comes from files."""

from addback.executor.plan import table


def printable(text: str) -> str:
    """The text on one line, with control characters escaped as in a plan."""
    return table([[text]])
