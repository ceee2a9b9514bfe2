"""`mx.nd.linalg`: the operators whose names start with `_linalg_`."""

from typing import TYPE_CHECKING

from addback.ndarray.functions import namespace

if TYPE_CHECKING:
    from addback.ndarray._linalg_operators import *  # noqa: F403 (a generated stub)

__getattr__, __dir__ = namespace(globals(), "_linalg_")
