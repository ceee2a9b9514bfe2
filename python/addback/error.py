"""`mx.error`: the error classes. Bad input is also of the built-in class that MXNet raises."""

from addback.core.errors import MXNetError
from addback.core.missing import explain_missing

__all__ = ["InternalError", "MXNetError"]


class InternalError(MXNetError):
    """A fault of a library, and not of its input."""


explain_missing(globals())
