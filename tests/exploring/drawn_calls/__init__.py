"""Strategies that draw a call of each family of fast kernels.

Inputs are small multiples of 1/4. Sums of their products are then exact in float32 in any order,
and a tie at ReLU, clip or max is a tie in float64 too.
"""

from . import layers, products, tensors, updates, vision, windows  # noqa: F401
from .codes import CODE_FAMILIES
from .drawing import FAMILIES, ROUNDED

__all__ = ["CODE_FAMILIES", "FAMILIES", "ROUNDED"]
