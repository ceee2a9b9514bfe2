"""Kernels of our own, whose C++ is in core/src/kernels/. Importing a family registers it."""

from addback.ops.native import elementwise, pooling

__all__ = ["elementwise", "pooling"]
