from functools import partial

from .. import Case, Input

step = partial(Case, training=True, smooth=False)  # by design no gradient passes an update


def given(*rows):
    return [Input(values=row) for row in rows]


def drawn(states, shape):
    """A weight, a gradient, and for each "+" a positive state and for each "-" a signed one."""
    return [shape, shape, *(Input(shape, *{"+": (1, 2), "-": (-0.5, 0.5)}[s]) for s in states)]


SETTINGS = {
    "sgd_update": ("", {}),
    "sgd_mom_update": ("-", {"momentum": 0.9}),
    "nag_mom_update": ("-", {"momentum": 0.8}),
    "adam_update": ("-+", {"beta1": 0.8, "beta2": 0.9, "epsilon": 0.01}),
    "rmsprop_update": ("+", {"gamma1": 0.8, "clip_weights": 1.5}),
    "rmspropalex_update": ("+--", {"gamma1": 0.8, "gamma2": 0.7, "clip_weights": 1.5}),
    "_adagrad_update": ("+", {"epsilon": 0.01}),
    "_adadelta_update": ("++", {"rho": 0.8}),
}
COMMON = {"lr": 0.1, "wd": 0.05, "rescale_grad": 0.5, "clip_gradient": 0.4}
HALVES = {"lr": 0.5, "momentum": 0.5}

CASES = [
    *(step(op, drawn(s, (2, 3, 3, 2)), COMMON | own) for op, (s, own) in SETTINGS.items()),
    *(step(op, drawn(s, (19,)), {"lr": 0.1}) for op, (s, _) in SETTINGS.items()),
    step(
        "sgd_update",
        given([2, 4], [1, -9]),
        {"lr": 0.5, "wd": 0.5, "clip_gradient": 2},
        expected=[1, 4],
    ),
    step("sgd_mom_update", given([1], [2], [4]), HALVES, expected=[2]),
    step("nag_mom_update", given([1], [2], [4]), HALVES, expected=[0.5]),
    step(
        "adam_update",
        given([1], [2], [0], [4]),
        {"lr": 1, "beta1": 0.5, "beta2": 0.5, "epsilon": 2},
        expected=[0.75],
    ),
    step(
        "rmsprop_update",
        given([1], [2], [0]),
        {"lr": 2, "gamma1": 0.75, "epsilon": 0},
        expected=[-3],
    ),
    step(
        "rmspropalex_update",
        given([1], [2], [0], [0], [4]),
        {"lr": 2, "gamma1": 0.5, "gamma2": 0.5, "epsilon": 0},
        expected=[-1],
    ),
    step("_adagrad_update", given([1], [3], [16]), {"lr": 1, "epsilon": 0}, expected=[0.4]),
    step("_adadelta_update", given([1], [2], [4], [9]), {"epsilon": 0}, expected=[-2]),
]
