"""`mx.name`: scopes that name new symbols."""

from addback.core.missing import explain_missing
from addback.executor.symbol.scopes import NameManager, Prefix

__all__ = ["NameManager", "Prefix"]

explain_missing(globals())
