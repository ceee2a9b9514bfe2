"""`mx.name`: scopes that name new symbols."""

from addback.executor.symbol.scopes import NameManager, Prefix

__all__ = ["NameManager", "Prefix"]
