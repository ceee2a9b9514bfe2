"""`mx.testing`: the checks of addback's own operators, for yours."""

from __future__ import annotations

from addback.core.missing import explain_missing
from addback.testing.write_requests import check_write_requests

__all__ = ["check_write_requests"]

explain_missing(globals())
