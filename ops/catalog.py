"""Importing this registers every operator and kernel."""

from addback.ops import definitions, native, onednn, sparse

__all__ = ["definitions", "native", "onednn", "sparse"]
