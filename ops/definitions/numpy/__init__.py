"""The operators of NumPy mode, which load on first use. Most are composites of the others."""

from addback.ops.definitions.numpy import (
    binary,
    distributions,
    random_vectors,
    reductions,
    reshaping,
    unary,
)
