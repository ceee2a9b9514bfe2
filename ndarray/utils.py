"""`mx.nd.utils`: the functions of `mx.nd` that make, load and save arrays of any storage type."""

from addback.ndarray.creation import array, empty, zeros
from addback.ndarray.params.files import load, load_frombuffer, save

__all__ = ["array", "empty", "load", "load_frombuffer", "save", "zeros"]
