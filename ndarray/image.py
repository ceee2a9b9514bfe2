"""`mx.nd.image`: the operators whose names start with `_image_`."""

from typing import TYPE_CHECKING

from addback.ndarray.functions import namespace

if TYPE_CHECKING:
    from addback.ndarray._image_operators import *  # noqa: F403 (a generated stub)

__getattr__, __dir__ = namespace(globals(), "_image_")
