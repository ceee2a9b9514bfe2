"""Making arrays, and moving their elements about without arithmetic."""

from addback.ops.definitions.shape import (
    casts,
    creation,
    gradient_helpers,
    rearrange,
    repetition,
    shape_reading,
    slicing,
    views,
)
