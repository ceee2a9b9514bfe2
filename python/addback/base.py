"""`mx.base`: the error class, and the types that scripts test against."""

import numpy as np

from addback.core.errors import MXNetError
from addback.core.missing import explain_missing

__all__ = ["MXNetError", "integer_types", "mx_real_t", "numeric_types", "string_types"]

string_types = (str,)
numeric_types = (float, int, np.generic)
integer_types = (int, np.int32, np.int64)
mx_real_t = np.float32


explain_missing(globals())
