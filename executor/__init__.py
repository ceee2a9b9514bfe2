"""Symbols, the passes that turn one into programs, and the executor that runs those."""

from addback.executor.executor import Executor

__all__ = ["Executor"]
