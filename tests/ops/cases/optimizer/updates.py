from functools import partial

from .. import SINGLE, Case, Input, given

step = partial(Case, training=True, no_derivative="no gradient passes an update")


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
    "ftrl_update": ("-+", {"lamda1": 0.1, "beta": 0.5}),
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
    step(
        "_adadelta_update",
        given([1], [4], [4], [15]),
        {"rho": 0.75, "epsilon": 9},
        expected=[1 - 24**0.5],
        others=[[7], [17.25]],
    ),
    step(
        "_adagrad_update",
        given([2], [6], [12]),
        {"lr": 0.5, "rescale_grad": 0.5, "epsilon": 4},
        expected=[1.7],
        others=[[21]],
    ),
    step(
        "ftrl_update",
        given([1], [3], [-5], [16]),
        {"lr": 1, "lamda1": 1, "beta": 3},
        expected=[0.25],
        others=[[-3], [25]],
    ),
    # From MXNet 1.9.1.
    step(
        "sgd_update",
        given([1, -2], [0.5, -3]),
        COMMON | SETTINGS["sgd_update"][1],
        dtypes=SINGLE,
        expected=[0.97, -1.95],
    ),
    step(
        "sgd_mom_update",
        given([1, -2], [0.5, -3], [0.25, -0.5]),
        COMMON | SETTINGS["sgd_mom_update"][1],
        dtypes=SINGLE,
        expected=[1.195, -2.4],
        others=[[0.195, -0.4]],
    ),
    step(
        "nag_mom_update",
        given([1, -2], [0.5, -3], [0.25, -0.5]),
        COMMON | SETTINGS["nag_mom_update"][1],
        dtypes=SINGLE,
        expected=[1.106, -2.23],
        others=[[0.16947, -0.34885]],
    ),
    step(
        "adam_update",
        given([1, -2], [0.5, -3], [0.25, -0.5], [2, 3]),
        COMMON | SETTINGS["adam_update"][1],
        dtypes=SINGLE,
        expected=[0.980812, -1.97105],
        others=[[0.26, -0.48], [1.809, 2.716]],
    ),
    step(
        "rmsprop_update",
        given([1, -2], [0.5, -3], [2, 3]),
        COMMON | SETTINGS["rmsprop_update"][1],
        dtypes=SINGLE,
        expected=[0.976415, -1.5],
        others=[[1.618, 2.432]],
    ),
    step(
        "rmspropalex_update",
        given([1, -2], [0.5, -3], [2, 3], [0.25, -0.5], [-0.125, 0.375]),
        COMMON | SETTINGS["rmspropalex_update"][1],
        dtypes=SINGLE,
        expected=[0.888406, -1.5],
        others=[[1.618, 2.432], [0.26, -0.48], [-0.111593, 0.289458]],
    ),
]
