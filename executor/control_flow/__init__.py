"""`_foreach`, `_while_loop` and `_cond`: operators that hold graphs."""

from addback.executor.control_flow import operators

__all__ = ["operators"]
