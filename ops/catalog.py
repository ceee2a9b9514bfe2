"""Every operator and kernel, but for NumPy mode's. `registry.load_catalog` imports this."""

# ruff: noqa: F401 (importing a family registers it)

from addback.ops import native, onednn, sparse
from addback.ops.definitions import (
    elementwise,
    index,
    linalg,
    nn,
    optimizer,
    quantized,
    random,
    reduce,
    second_order,
    shape,
    vision,
)
