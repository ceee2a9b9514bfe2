"""`mx.gluon.model_zoo`: well-known networks, and the files of their published weights."""

from addback.core.missing import explain_missing
from addback.gluon.model_zoo import model_store, vision

__all__ = ["model_store", "vision"]

explain_missing(globals())
