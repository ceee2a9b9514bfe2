"""Matrix products, factorizations and solvers."""

from addback.ops.definitions.linalg import (
    attention,
    batched,
    dense,
    determinants,
    factorizations,
    packing,
    structured,
)
