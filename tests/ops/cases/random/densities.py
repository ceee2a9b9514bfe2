import math

import numpy as np

from .. import Case, Input, given

# For each distribution: a sample, its parameters, and its density.
KNOWN = {
    "uniform": ([[1, 9]], [[0], [4]], [[0.25, 0]]),
    "normal": ([[1, 3]], [[1], [2]], np.exp([[0, -0.5]]) / math.sqrt(8 * math.pi)),
    "gamma": ([[1, 2]], [[2], [3]], [[9 * math.exp(-3), 18 * math.exp(-6)]]),
    "exponential": ([[1, 2]], [[2]], 2 * np.exp([[-2, -4]])),
    "poisson": ([[0, 3]], [[2]], np.array([[1, 8 / 6]]) * math.exp(-2)),
    "negative_binomial": ([[0, 2]], [[3], [0.25]], [[1 / 64, 6 * 9 / 1024]]),
    "generalized_negative_binomial": ([[0, 1]], [[2], [0.5]], [[0.25, 0.25]]),
    "dirichlet": ([[[0.25, 0.75]]], [[[2, 3]]], [[1.6875]]),
}

CASES = [
    *(
        Case(f"_random_pdf_{name}", given(sample, *parameters), expected=density)
        for name, (sample, parameters, density) in KNOWN.items()
    ),
    Case("_random_pdf_normal", [(2, 3), (2, 3), Input((2, 3), 1, 2)], {"is_log": True}),
    Case("_random_pdf_dirichlet", [Input((2, 3), 0.2, 0.5), Input((2, 3), 1, 2)], {"is_log": True}),
    Case("_random_pdf_normal", [(2, 3, 2), (2,), Input((2,), 1, 2)]),
    Case("_random_pdf_dirichlet", [Input((2, 2, 2, 3), 0.2, 0.5), Input((2, 3), 1, 2)]),
]
