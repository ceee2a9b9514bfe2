"""Random samples, and their densities."""

from addback.ops.definitions.random import choice, densities, distributions, zipfian
