"""The placed arrays of `addback.testing`."""

from addback.testing.placement import LAYOUTS, memory_faults, place, poison

__all__ = ["LAYOUTS", "memory_faults", "place", "poison"]
