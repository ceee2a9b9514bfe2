"""The optimizers' steps."""

from addback.ops.definitions.optimizer import updates

__all__ = ["updates"]
