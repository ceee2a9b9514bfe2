"""`mx.np`: NumPy's functions, with gradients and write requests, and float32 by default."""

import typing as _typing

from addback.core.missing import explain_missing as _explain_missing
from addback.numpy import constants as _constants
from addback.numpy import fallback
from addback.numpy import utilities as _utilities
from addback.numpy.arrays import array, ndarray
from addback.numpy.functions import FAMILIES as _FAMILIES
from addback.numpy.functions import linalg as _linalg
from addback.numpy.functions import random as _random
from addback.numpy.namespace import fill as _fill
from addback.numpy.namespace import internal_module as _internal_module
from addback.numpy.namespace import submodule as _submodule

if _typing.TYPE_CHECKING:
    from addback.numpy._functions import *  # noqa: F403 (a generated stub)

__all__ = ["array", "ndarray"]

_fill(globals(), [_constants, fallback, _utilities, *_FAMILIES], ndarray)
linalg = _submodule(f"{__name__}.linalg", [_linalg], ndarray)
random = _submodule(f"{__name__}.random", [_random], ndarray)
_internal = _internal_module(__name__, ndarray)
_explain_missing(globals())
