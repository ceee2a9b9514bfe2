"""`Symbol`, and the functions and scopes with which users make one."""

from addback.executor.symbol.symbol import Symbol

__all__ = ["Symbol"]
