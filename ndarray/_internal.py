"""`mx.nd._internal`: the operators whose names start with an underscore."""

from addback.ndarray.functions import namespace

__getattr__, __dir__ = namespace(globals())
