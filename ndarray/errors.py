"""Errors that programs written for MXNet catch by their built-in class."""

from __future__ import annotations

from addback.core.errors import MXNetError


class BadIndex(MXNetError, IndexError):
    """An index that does not fit the array."""


class BadType(MXNetError, TypeError):
    """An operand of a type that is not taken."""


class BadValue(MXNetError, ValueError):
    """An operand of the right type, whose shape or contents do not fit."""
