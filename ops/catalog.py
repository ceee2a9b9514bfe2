"""Importing this registers every operator and kernel."""

from addback.ops import definitions, native, onednn

__all__ = ["definitions", "native", "onednn"]
