"""The operators of NumPy mode, which load on first use. Most are composites of the others."""

from addback.ops.definitions.numpy import (
    binary,
    choosing,
    creation,
    diagonals,
    differences,
    distributions,
    enlarging,
    joining,
    mask_assignment,
    pairwise,
    random_vectors,
    reductions,
    reordering,
    reshaping,
    statistics,
    unary,
)
