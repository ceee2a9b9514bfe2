"""The operators of NumPy mode, which load on first use. Most are composites of the others."""

from addback.ops.definitions.numpy import (
    binary,
    creation,
    diagonals,
    distributions,
    enlarging,
    joining,
    mask_assignment,
    random_vectors,
    reductions,
    reordering,
    reshaping,
    unary,
)
