"""Samples shaped like an array. The known values come from distributions of one point."""

from .. import Case, Input
from .sampling import PARAMETERS

CASES = [
    *(Case(f"_random_{name}_like", [(2, 3)], attrs) for name, attrs in PARAMETERS.items()),
    Case("_random_normal_like", [Input(values=[7, 8])], {"loc": 2, "scale": 0}, expected=[2, 2]),
]
