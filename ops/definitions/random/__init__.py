"""Random samples."""

from addback.ops.definitions.random import choice, sampling, sampling_like

__all__ = ["choice", "sampling", "sampling_like"]
