"""`mx.attribute`: scopes that give new symbols attributes."""

from addback.executor.scopes import AttrScope

__all__ = ["AttrScope"]
