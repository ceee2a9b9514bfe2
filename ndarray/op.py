"""`mx.nd.op`: every operator as a function."""

from addback.ndarray.functions import namespace

__getattr__, __dir__ = namespace(globals())
