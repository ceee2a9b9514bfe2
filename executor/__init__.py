"""Symbols, the passes that turn one into programs, and the executor that runs those."""

from addback.core.missing import explain_missing
from addback.executor import control_flow as _control_flow  # noqa: F401 (registers its operators)
from addback.executor.executor import Executor
from addback.ops.registry import load_catalog as _load_catalog

__all__ = ["Executor"]

_load_catalog()
explain_missing(globals())
