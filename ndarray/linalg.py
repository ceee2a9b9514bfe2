"""`mx.nd.linalg`: the operators whose names start with `_linalg_`."""

from addback.ndarray.functions import namespace

__getattr__, __dir__ = namespace(globals(), "_linalg_")
