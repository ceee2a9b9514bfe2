"""`mx.sym.np`: the functions of `mx.np`, for symbols."""

import typing as _typing

from addback.core.missing import explain_missing as _explain_missing
from addback.numpy import constants as _constants
from addback.numpy import fallback
from addback.numpy.functions import FAMILIES as _FAMILIES
from addback.numpy.functions import linalg as _linalg
from addback.numpy.functions import random as _random
from addback.numpy.namespace import fill as _fill
from addback.numpy.namespace import internal_module as _internal_module
from addback.numpy.namespace import submodule as _submodule
from addback.numpy.symbols import _Symbol

if _typing.TYPE_CHECKING:
    from addback.numpy._functions import *  # noqa: F403 (a generated stub)

_fill(globals(), [_constants, fallback, *_FAMILIES], _Symbol)
linalg = _submodule(f"{__name__}.linalg", [_linalg], _Symbol)
random = _submodule(f"{__name__}.random", [_random], _Symbol)
_internal = _internal_module(__name__, _Symbol)
_explain_missing(globals())
