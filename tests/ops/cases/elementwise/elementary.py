"""Elementary and special functions, against those of the standard library."""

import math

from .. import Case, Input

# name: (the function, points inside its domain)
SMOOTH = {
    "sin": (math.sin, [-2, 0.5]),
    "cos": (math.cos, [-2, 0.5]),
    "tan": (math.tan, [-1, 0.5]),
    "arcsin": (math.asin, [-0.75, 0.5]),
    "arccos": (math.acos, [-0.75, 0.5]),
    "arctan": (math.atan, [-2, 0.5]),
    "sinh": (math.sinh, [-2, 0.5]),
    "cosh": (math.cosh, [-2, 0.5]),
    "arcsinh": (math.asinh, [-2, 0.5]),
    "arccosh": (math.acosh, [1.5, 3]),
    "arctanh": (math.atanh, [-0.75, 0.5]),
    "degrees": (math.degrees, [-2, 0.5]),
    "radians": (math.radians, [-90, 5]),
    "expm1": (math.expm1, [-2, 0.5]),
    "log1p": (math.log1p, [-0.5, 2]),
    "log2": (math.log2, [0.5, 3]),
    "log10": (math.log10, [0.5, 3]),
    "reciprocal": (lambda x: 1 / x, [-2, 0.5]),
    "rsqrt": (lambda x: x**-0.5, [0.5, 3]),
    "cbrt": (math.cbrt, [-2, 0.5]),
    "rcbrt": (lambda x: 1 / math.cbrt(x), [-2, 0.5]),
    "erf": (math.erf, [-2, 0, 0.5]),
    "gamma": (math.gamma, [-1.5, 0.5, 4]),
    "gammaln": (math.lgamma, [-1.5, 0.5, 12]),
}
STEPS = Input(values=[-2.5, -1.5, -0.75, 0, 0.25, 1.5, 2.5])
STEPWISE = {
    "floor": [-3, -2, -1, 0, 0, 1, 2],
    "ceil": [-2, -1, 0, 0, 1, 2, 3],
    "trunc": [-2, -1, 0, 0, 0, 1, 2],
    "fix": [-2, -1, 0, 0, 0, 1, 2],
    "rint": [-3, -2, -1, 0, 0, 1, 2],
    "round": [-3, -2, -1, 0, 0, 2, 3],
    "sign": [-1, -1, -1, 0, 1, 1, 1],
}
JUMPS = dict.fromkeys(("floor", "ceil", "rint", "round", "sign"), "it jumps at one of the points")

CASES = [
    *(
        Case(name, [Input(values=points)], expected=list(map(function, points)))
        for name, (function, points) in SMOOTH.items()
    ),
    *(
        Case(name, [STEPS], expected=values, no_derivative=JUMPS.get(name, ""))
        for name, values in STEPWISE.items()
    ),
    Case("erfinv", [Input(values=[math.erf(-1), math.erf(0.25)])], expected=[-1, 0.25]),
    Case("hard_sigmoid", [Input(values=[-3, 1, 3])], expected=[0, 0.7, 1]),
    Case(
        "smooth_l1", [Input(values=[-2, 0.125, 1])], {"scalar": 2}, expected=[1.875, 0.03125, 0.875]
    ),
    Case("_contrib_div_sqrt_dim", [Input(values=[[2, 4, 6, 8]])], expected=[[1, 2, 3, 4]]),
]
