"""`mx.sym.np`: the functions of `mx.np`, for symbols."""

from addback.core.missing import explain_missing as _explain_missing
from addback.numpy import constants as _constants
from addback.numpy import fallback
from addback.numpy.functions import FAMILIES as _FAMILIES
from addback.numpy.namespace import fill as _fill
from addback.numpy.symbols import _Symbol

_fill(globals(), [_constants, fallback, *_FAMILIES], _Symbol)
_explain_missing(globals())
