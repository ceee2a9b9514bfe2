"""Random samples. Those with known values come from distributions of one point."""

from .. import Case, Input

PARAMETERS = {
    "uniform": {"low": -1, "high": 3},
    "normal": {"loc": 1, "scale": 2},
    "gamma": {"alpha": 2, "beta": 3},
    "exponential": {"lam": 2},
    "poisson": {"lam": 4},
    "negative_binomial": {"k": 3, "p": 0.4},
    "generalized_negative_binomial": {"mu": 2, "alpha": 0.5},
}
CONTINUOUS = ("uniform", "normal", "gamma", "exponential")
DRAWN = "no gradient passes a draw"
REFUSALS = {
    "uniform": dict.fromkeys(("low", "high"), "expected finite low and high"),
    "normal": {"sigma": "expected a standard deviation"},
    "gamma": {"alpha": "expected alpha > 0", "beta": "and beta > 0"},
    "exponential": {"lam": "expected lam > 0"},
    "poisson": {"lam": "Poisson rate"},
    "negative_binomial": {"k": "expected k > 0|Poisson rate", "p": "0 < p"},
    "generalized_negative_binomial": {"mu": "mu >|Poisson rate", "alpha": "alpha >|Poisson rate"},
}

CASES = [
    *(
        Case(f"_random_{name}", [], {**attrs, "shape": (2, 3)})
        for name, attrs in PARAMETERS.items()
    ),
    *(
        Case(
            f"_sample_{name}",
            [Input(values=[x, x]) for x in attrs.values()],
            {"shape": 3},
            no_derivative=DRAWN * (name in CONTINUOUS),
            refuses_non_finite=REFUSALS[name],
        )
        for name, attrs in PARAMETERS.items()
    ),
    Case("_random_uniform", [], {"low": 2, "high": 2, "dtype": "float64"}, expected=[2]),
    Case("_random_negative_binomial", [], {"shape": 2}, expected=[0, 0]),
    Case(
        "_sample_normal",
        [Input(values=[1, 5]), Input(values=[0, 0])],
        {"shape": 2},
        no_derivative=DRAWN,
        refuses_non_finite=REFUSALS["normal"],
        expected=[[1, 1], [5, 5]],
    ),
]
