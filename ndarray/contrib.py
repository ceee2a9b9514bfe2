"""`mx.nd.contrib`: the operators whose names start with `_contrib_`."""

from addback.ndarray.functions import namespace

__getattr__, __dir__ = namespace(globals(), "_contrib_")
