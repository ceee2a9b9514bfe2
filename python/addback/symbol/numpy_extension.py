"""`mx.sym.npx`: the operators of `mx.npx`, for symbols."""

import typing as _typing

from addback.core.missing import explain_missing as _explain_missing
from addback.numpy.namespace import fill as _fill
from addback.numpy.namespace import submodule as _submodule
from addback.numpy.symbols import _Symbol
from addback.numpy_extension import image  # noqa: F401
from addback.numpy_extension import layers as _layers
from addback.numpy_extension import reshaping as _reshaping
from addback.numpy_extension import samplers as _samplers

if _typing.TYPE_CHECKING:
    from addback.numpy_extension._functions import *  # noqa: F403 (a generated stub)

_fill(globals(), [_layers, _reshaping], _Symbol)
random = _submodule(f"{__name__}.random", [_samplers], _Symbol)
_explain_missing(globals())
