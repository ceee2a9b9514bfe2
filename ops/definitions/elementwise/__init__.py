"""Functions of one element, or of the elements at one position."""

from addback.ops.definitions.elementwise import (
    activation,
    arithmetic,
    comparison,
    elementary,
    leaky,
    nonlinear_arithmetic,
    stored,
    surrogates,
    unary,
)
