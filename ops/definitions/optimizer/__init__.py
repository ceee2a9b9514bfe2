"""The optimizers' steps."""

from addback.ops.definitions.optimizer import updates
