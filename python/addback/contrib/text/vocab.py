"""Numbering tokens."""

from addback._support.vocabulary import Vocabulary

__all__ = ["Vocabulary"]
