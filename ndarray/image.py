"""`mx.nd.image`: the operators whose names start with `_image_`."""

from addback.ndarray.functions import namespace

__getattr__, __dir__ = namespace(globals(), "_image_")
