"""The further steps and their forms. All start from the weight 1 and the gradient 2."""

from functools import partial

from .. import SINGLE, Case, Input, given
from .updates import COMMON, drawn

step = partial(Case, training=True, no_derivative="no gradient passes an update")
wide = partial(Input, dtype="float32")
HALF = {"beta1": 0.5, "beta2": 0.5, "epsilon": 2}  # mean 0 -> 1, and var 4 -> 4
LAMB = HALF | {"bias_correction": False}

# The states, the shared settings, those that a multi form lists, the output and the new states.
STEPS = {
    "sgd_update": ([], {}, {"lr": 0.25, "wd": 1}, 0.25, []),
    "sgd_mom_update": ([4], {"momentum": 0.5}, {"lr": 0.5, "wd": 0}, 2, [1]),
    "nag_mom_update": ([4], {"momentum": 0.5}, {"lr": 0.5, "wd": 0}, 0.5, [1]),
    "adamw_update": ([0, 4], HALF, {"lr": 1, "wd": 0.25, "eta": 0.5}, 0.75, [1, 4]),
    "lamb_update": ([0, 4], LAMB, {"lr": 0.5, "wd": 0.25, "t": 1}, 0.5, [1, 4]),
}


def form(name, rule):
    states, settings, listed, output, changed = STEPS[rule]
    count, has_master = 1 + ("multi" in name and not states), "mp_" in name
    state = wide if has_master else Input
    inputs = [*given([1], [2]), *(state(values=[x]) for x in states + [1] * has_master)] * count
    if "preloaded" in name:
        inputs, listed = inputs + [wide(values=[x] * count) for x in listed.values()], {}
    if "multi" in name:
        lamb_names = {"lr": "learning_rates", "t": "step_count"} if "lamb" in name else {}
        listed = {lamb_names.get(key, f"{key}s"): (x,) * count for key, x in listed.items()}
        listed["num_tensors" if "lamb" in name else "num_weights"] = count
    inputs += [wide(values=[1])] * ("adamw" in name)
    others = [[x] for x in [output] * (count - 1) + (changed + [output] * has_master) * count]
    dtypes = ("float32", "float16")
    skips = "a rescale_grad of NaN skips the step" * ("adamw" in name)
    known = {"expected": [output], "others": others}
    if name == "_multi_mp_lamb_update":  # the norm of one element cancels all but its sign
        known["no_derivative"] = ""
    return step(name, inputs, settings | listed, dtypes=dtypes, drops_nan=skips, **known)


SHAPE = (2, 3, 3, 2)
NORM = Input((1,), 1, 2)

CASES = [
    *(
        form(prefix + rule, rule)
        for rule, prefixes in {
            "sgd_update": "mp_ multi_ multi_mp_ preloaded_multi_ preloaded_multi_mp_",
            "sgd_mom_update": "mp_ multi_ multi_mp_ preloaded_multi_ preloaded_multi_mp_",
            "nag_mom_update": "mp_",
            "adamw_update": "_ _mp_ _multi_ _multi_mp_",
            "lamb_update": "_ _multi_ _multi_mp_",
        }.items()
        for prefix in prefixes.split()
    ),
    step("signsgd_update", given([1, 2], [3, -4]), {"lr": 0.5, "wd": 1}, expected=[0, 1.5]),
    step("signum_update", drawn("-", SHAPE), COMMON | {"momentum": 0.8, "wd_lh": 0.1}),
    step(
        "signum_update",
        given([1], [2], [4]),
        {"lr": 0.5, "momentum": 0.5, "wd_lh": 1},
        expected=[1],
        others=[[1]],
    ),
    step("ftml_update", drawn("++-", SHAPE), {"lr": 0.1, "t": 3, "wd": 0.1, "clip_grad": 0.4}),
    step(
        "ftml_update",
        given([1], [2], [4], [0], [2]),
        HALF | {"lr": 0.5, "t": 1},
        expected=[0],
        others=[[4], [2], [0]],
    ),
    step("_lamb_update", drawn("-+", SHAPE), COMMON | {"t": 3, "upper_bound": 2}, fast=True),
    step(
        "lamb_update_phase1",
        given([1], [2], [0], [0]),
        HALF | {"t": 1, "wd": 1},
        expected=[1.5],
        others=[[1], [2]],
    ),
    step(
        "mp_lamb_update_phase1",
        [*given([7], [2]), *(wide(values=[x]) for x in (0, 0, 1))],
        HALF | {"t": 1, "wd": 1},
        dtypes=SINGLE,
        expected=[1.5],
        others=[[1], [2]],
    ),
    step("lamb_update_phase2", [SHAPE, SHAPE, NORM, NORM], {"lr": 0.1, "upper_bound": 1.2}),
    step(
        "lamb_update_phase2",
        given([1], [2], [1], [8]),
        {"lr": 0.5, "lower_bound": 4},
        expected=[0.5],
    ),
    step(
        "mp_lamb_update_phase2",
        [*given([7]), *(wide(values=[x]) for x in (2, 4, 8, 1))],
        {"lr": 0.5},
        dtypes=SINGLE,
        expected=[0.5],
        others=[[0.5]],
    ),
    step(
        "_contrib_group_adagrad_update",
        given([[1, 2]], [[1, 3]], [[11]]),
        {"lr": 2, "epsilon": 0},
        expected=[[0.5, 0.5]],
        others=[[[16]]],
    ),
    step("multi_sum_sq", given([1, 2], [[3], [4]]), {"num_arrays": 2}, expected=[5, 25]),
    step(
        "multi_lars",
        given([1, 2], [4, 0], [9, 1], [0.5, 1]),
        {"eta": 0.5, "eps": 0},
        expected=[0.25, 2],
    ),
    Case("all_finite", given([1, 2]), expected=[1]),
    Case("multi_all_finite", given([1, 2], [3]), {"num_arrays": 2}, expected=[1]),
]
