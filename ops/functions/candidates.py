"""`rand_zipfian`, which is the same computation on arrays and on symbols."""

from __future__ import annotations

import math
from typing import Any

from addback.core.errors import BadValue
from addback.ops.functions.front_end import FrontEnd


def zipfian_candidates(
    front: FrontEnd, true_classes: Any, num_sampled: int, range_max: int, **where: Any
) -> tuple[Any, Any, Any]:
    """The drawn classes, and how often each true and each drawn class is expected among them."""
    if range_max < 1:
        raise BadValue(f"rand_zipfian: range_max is {range_max}, expected at least 1")
    span = math.log1p(range_max)

    def expected_count(classes: Any) -> Any:
        return (1 / (classes.astype("float64") + 1)).log1p() * (num_sampled / span)

    exponents = front.draw("_random_uniform", (0, span), (num_sampled,), "float64", **where)
    drawn = exponents.expm1().clip(0, range_max - 1).astype("int64")
    return drawn, expected_count(true_classes), expected_count(drawn)
