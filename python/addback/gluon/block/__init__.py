"""`mx.gluon.block`: the base classes of layers and networks."""

from typing import Any

from addback.core import nesting
from addback.core.missing import explain_missing
from addback.gluon.block.base import Block
from addback.gluon.block.hybrid import HybridBlock
from addback.gluon.block.imported import SymbolBlock
from addback.gluon.parameter import (
    DeferredInitializationError,
    Parameter,
    ParameterDict,
    tensor_types,
)

__all__ = [
    "Block",
    "DeferredInitializationError",
    "HybridBlock",
    "Parameter",
    "ParameterDict",
    "SymbolBlock",
]


# GluonTS and GluonNLP call these two.


def _flatten(args: Any, inout_str: str) -> tuple[list[Any], nesting.Form]:
    return nesting.flatten(args, tensor_types, f"a block's {inout_str}")


def _regroup(args: Any, fmt: nesting.Form) -> Any:
    return nesting.regroup(args, fmt)


explain_missing(globals())
