"""A module for each family of operators. Importing it registers its rules."""

from addback.onnx._rules import (
    detection,
    elementwise,
    indexing,
    normalization,
    products,
    recurrent,
    reductions,
    shape,
    spatial,
)

__all__ = [
    "detection",
    "elementwise",
    "indexing",
    "normalization",
    "products",
    "recurrent",
    "reductions",
    "shape",
    "spatial",
]
