"""`mx.attribute`: scopes that give new symbols attributes."""

from addback.executor.symbol.scopes import AttrScope

__all__ = ["AttrScope"]
