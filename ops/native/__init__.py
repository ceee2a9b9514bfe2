"""Kernels of our own, whose C++ is in core/src/kernels/. Importing a family registers it."""

from addback.ops.native import convolution, elementwise, normalization, pooling

__all__ = ["convolution", "elementwise", "normalization", "pooling"]
