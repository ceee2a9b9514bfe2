"""`mx.sym.npx`: the operators of `mx.npx`, for symbols."""

from addback.core.missing import explain_missing as _explain_missing
from addback.numpy.namespace import fill as _fill
from addback.numpy.namespace import submodule as _submodule
from addback.numpy.symbols import _Symbol
from addback.numpy_extension import image  # noqa: F401
from addback.numpy_extension import layers as _layers
from addback.numpy_extension import reshaping as _reshaping
from addback.numpy_extension import samplers as _samplers

_fill(globals(), [_layers, _reshaping], _Symbol)
random = _submodule(f"{__name__}.random", [_samplers], _Symbol)
_explain_missing(globals())
