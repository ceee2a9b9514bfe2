"""Reading and writing at positions that another array holds."""

from addback.ops.definitions.index import (
    coordinates,
    embedding,
    encoding,
    gathering,
    indexing,
    masking,
    replacing,
    sequence,
    sparse,
)
