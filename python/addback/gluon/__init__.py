"""`mx.gluon`: `SymbolBlock`, to serve an exported model. The rest of Gluon is missing."""

from addback.core.missing import explain_missing
from addback.gluon.block import SymbolBlock

__all__ = ["SymbolBlock"]

explain_missing(globals())
