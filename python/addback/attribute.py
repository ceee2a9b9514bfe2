"""`mx.attribute`: scopes that give new symbols attributes."""

from addback.core.missing import explain_missing
from addback.executor.symbol.scopes import AttrScope

__all__ = ["AttrScope"]

explain_missing(globals())
