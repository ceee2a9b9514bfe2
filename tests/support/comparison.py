"""The comparison of `addback.testing`."""

from addback.testing.comparison import mismatch

__all__ = ["mismatch"]
