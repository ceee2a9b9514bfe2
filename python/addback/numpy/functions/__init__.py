"""The functions of `mx.np`, by family. Each serves `mx.sym.np` too."""

from addback.numpy.functions import (
    creation,
    diagonals,
    elementwise,
    enlarging,
    joining,
    products,
    reductions,
    reordering,
    reshaping,
    selecting,
    statistics,
)

FAMILIES = [
    creation,
    diagonals,
    elementwise,
    enlarging,
    joining,
    products,
    reductions,
    reordering,
    reshaping,
    statistics,
    selecting,
]
