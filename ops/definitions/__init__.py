"""One definition for each operator, in families. Importing a family registers it."""

from addback.ops.definitions import (
    elementwise,
    index,
    linalg,
    nn,
    optimizer,
    random,
    reduce,
    second_order,
    shape,
    vision,
)
