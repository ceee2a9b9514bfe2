"""Reading and writing at positions that another array holds."""

from addback.ops.definitions.index import (
    coordinates,
    embedding,
    gathering,
    indexing,
    masking,
    sequence,
    sparse,
)
