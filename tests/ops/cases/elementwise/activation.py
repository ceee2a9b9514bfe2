from math import log

from .. import Case, Input

# Finite differences need inputs away from ReLU's kink.
SIGNED = Input(values=[[-1.5, 0.25, 2], [0.75, -0.5, -3]])
KNOWN = {
    "relu": ([-2, 3], [0, 3]),
    "sigmoid": ([0, log(3)], [0.5, 0.75]),
    "tanh": ([0, log(2)], [0, 0.6]),
    "softrelu": ([0, log(3), 100], [log(2), log(4), 100]),
    "softsign": ([-1, 3], [-0.5, 0.75]),
}


def samples(op, function, attrs):
    fast, (data, expected) = function != "softsign", KNOWN[function]
    return [
        Case(op, [SIGNED], attrs, fast=fast),
        Case(op, [Input((2, 3, 3, 2), low=0.1)], attrs, fast=fast),
        Case(op, [Input(values=data)], attrs, fast=fast, expected=expected),
    ]


CASES = [
    *(case for name in KNOWN for case in samples("Activation", name, {"act_type": name})),
    *(case for name in ("relu", "sigmoid", "tanh", "softsign") for case in samples(name, name, {})),
]
