"""Random samples."""

from addback.ops.definitions.random import choice, distributions
