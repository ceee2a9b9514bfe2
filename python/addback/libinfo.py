"""`mx.libinfo`: the compiled library, and the version of MXNet that addback follows."""

from __future__ import annotations

from addback.core import _native
from addback.core.missing import explain_missing

__all__ = ["find_lib_path"]

__version__ = "1.9.1"


def find_lib_path() -> list[str]:
    """The path of addback's compiled module, which does not have MXNet's C API."""
    return [_native.__file__]


explain_missing(globals())
