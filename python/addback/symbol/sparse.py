"""`mx.sym.sparse`: every operator, since all take sparse inputs, and those that need them."""

from typing import TYPE_CHECKING

from addback.executor.symbol.functions import FRONT_END
from addback.ops.functions.namespaces import sparse_hooks

if TYPE_CHECKING:
    from addback.symbol._operators import *  # noqa: F403 (a generated stub)

__getattr__, __dir__ = sparse_hooks(globals(), FRONT_END)
