"""One definition for each operator, in families. Importing a family registers it."""

from addback.ops.definitions import (
    arithmetic,
    choice,
    comparison,
    creation,
    indexing,
    nonlinear_arithmetic,
    rearrange,
    reduction,
    sampling,
    slicing,
    softmax,
    unary,
    views,
)

__all__ = [
    "arithmetic",
    "choice",
    "comparison",
    "creation",
    "indexing",
    "nonlinear_arithmetic",
    "rearrange",
    "reduction",
    "sampling",
    "slicing",
    "softmax",
    "unary",
    "views",
]
