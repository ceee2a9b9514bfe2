"""`mx.optimizer`: rules that update weights in place from their gradients."""

from addback.core.missing import explain_missing
from addback.optimizer import contrib, optimizer
from addback.optimizer.optimizer import *  # noqa: F403

__all__ = ["contrib"]
__all__ += optimizer.__all__

explain_missing(globals())
