"""Matrix products."""

from addback.ops.definitions.linalg import attention, batched, dense
