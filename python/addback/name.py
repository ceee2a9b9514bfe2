"""`mx.name`: scopes that name new symbols."""

from addback.executor.scopes import NameManager, Prefix

__all__ = ["NameManager", "Prefix"]
