"""The operators of NumPy mode, which load on first use. Most are composites of the others."""

from addback.ops.definitions.numpy import (
    binary,
    choosing,
    creation,
    decompositions,
    diagonals,
    differences,
    distributions,
    enlarging,
    joining,
    mask_assignment,
    pairwise,
    norms,
    products,
    random_vectors,
    reductions,
    reordering,
    reshaping,
    statistics,
    solving,
    unary,
)
