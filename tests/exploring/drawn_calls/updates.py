"""The optimizers' steps."""

import numpy as np
from hypothesis import strategies as st

from addback.ops.registry import find

from ...ops.cases import Case, Input
from .drawing import EXACT, FAMILIES, ROUNDED, Drawn, family, one_of, positive, shape_of

SQUARES = ("var", "v", "n", "history", "acc_g", "acc_delta")  # the states whose root is taken


def _weight_shape(draw):
    """The larger ones are split over threads."""
    return one_of(draw, shape_of(draw), (draw(st.integers(33, 40)), draw(st.integers(1000, 1025))))


def _settings(draw):
    """For all steps: each takes those that it knows."""
    options = {
        "lr": (0.1, 1),
        "wd": (0.05, 0),
        "eta": (0.7, 1),
        "rescale_grad": (0.3, 1),
        "clip_gradient": (-1, 0, 0.4),
        "clip_grad": (-1, 0, 0.4),
        "clip_weights": (-1, 1.5),
        "momentum": (0.9, 0),
        "beta1": (0.9, 0),
        "beta2": (0.999, 0.5),
        "t": (3, 1, 1000),
        "bias_correction": (True, False),
        "lower_bound": (-1, 1.5),
        "upper_bound": (-1, 1.75),
    }
    return {name: one_of(draw, *values) for name, values in options.items()}


def _exact_settings(draw):
    """With these, the steps that only add and multiply round nothing."""
    options = {
        "lr": (0.25, 1),
        "wd": (0.125, 0),
        "wd_lh": (0.5, 0),
        "rescale_grad": (0.5, 1, -2),
        "clip_gradient": (-1, 0, 0.75),
        "momentum": (0.75, 0),
    }
    return {name: one_of(draw, *values) for name, values in options.items()}


def _known(op, settings):
    return {name: value for name, value in settings.items() if name in op.fields()}


def _operand(draw, step, role, shape):
    if role == "rescale_grad":  # AdamW skips the step for all but the first two
        return Input((1,), values=[one_of(draw, 0.3, -1, 0, np.inf, np.nan)])
    if role in step.numbers:
        return Input((1,), values=[one_of(draw, 2, 1.25, 0)])
    if role == "n" and "g" in step.inputs:  # a mean square, so above the square of the mean `g`
        return Input(shape, 5, 6)
    return positive(shape) if role in SQUARES else Input(shape)


def _step(draw, settings, *names):
    name, shape = one_of(draw, *names), _weight_shape(draw)
    step = find(name)
    inputs = [_operand(draw, step, role, shape) for role in step.inputs]
    return Case(name, inputs, _known(step, settings(draw)))


def _form(draw, settings, names, dtype=None):
    """`dtype` is that of the weights and gradients, if they have masters."""
    name = one_of(draw, *names)
    form = find(name)
    each_weight = [settings(draw) for _ in range(draw(st.integers(1, 3)) if form.variadic else 1)]
    lists = {plural: tuple(x[n] for x in each_weight) for n, plural in form.listed.items()}
    inputs = []
    for _ in each_weight:
        shape = _weight_shape(draw)
        inputs += [_operand(draw, form.step, role, shape) for role in form.own]
        for spec in inputs[-len(form.own) :][:2]:
            spec.dtype = dtype if form.has_master else None
    for role in form.shared:
        listed = Input((len(each_weight),), values=lists.get(role))
        inputs.append(listed if form.is_preloaded else _operand(draw, form.step, role, ()))
    attrs = each_weight[0] | lists | {form.variadic: len(each_weight)}
    return Case(name, inputs, _known(form, attrs))


@family
def updates(draw):
    names = "sgd", "sgd_mom", "nag_mom", "adam", "rmsprop", "rmspropalex", "ftrl"
    names += "_adagrad", "_adadelta"
    return Drawn(_step(draw, _settings, *(f"{name}_update" for name in names)), ROUNDED)


@family
def sign_updates(draw):
    return Drawn(_step(draw, _exact_settings, "signum_update", "signsgd_update"), EXACT)


@family
def moment_updates(draw):
    return Drawn(_step(draw, _settings, "_adamw_update", "ftml_update"), ROUNDED)


@family
def lamb_updates(draw):
    names = "_lamb_update", "lamb_update_phase1", "lamb_update_phase2"
    return Drawn(_step(draw, _settings, *names), ROUNDED)


@family
def sgd_forms(draw):
    prefixes = "multi_", "mp_", "multi_mp_", "preloaded_multi_", "preloaded_multi_mp_"
    names = [f"{prefix}{step}_update" for prefix in prefixes for step in ("sgd_mom", "sgd")]
    return Drawn(_form(draw, _exact_settings, names, one_of(draw, "float32", "float16")), EXACT)


@family
def moment_forms(draw):
    names = [f"_multi_{mp}{step}_update" for mp in ("", "mp_") for step in ("lamb", "adamw")]
    names += "_mp_adamw_update", "mp_lamb_update_phase1", "mp_lamb_update_phase2"
    names += ["mp_nag_mom_update"]
    return Drawn(_form(draw, _settings, names), ROUNDED)


@family
def sums_of_squares(draw):
    shapes = [_weight_shape(draw) for _ in range(draw(st.integers(1, 4)))]
    return Drawn(Case("multi_sum_sq", shapes, {"num_arrays": len(shapes)}), EXACT)


@family
def lazy_updates(draw):
    case, own = draw(FAMILIES["updates"]).case, one_of(draw, "default", "row_sparse")
    return Drawn(case, ROUNDED, stypes=(own, "row_sparse", *[own] * (len(case.inputs) - 2)))
