"""Activations, softmax, dropout, norms and recurrent layers."""

import math

from hypothesis import assume
from hypothesis import strategies as st

from addback.ops.registry import find

from ...ops.cases import Case, Input
from .drawing import (
    EXACT,
    MAX_SIZE,
    ROUNDED,
    Drawn,
    Followers,
    axis_of,
    family,
    flags,
    lengths,
    one_of,
    positive,
    resized,
    shape_of,
    sizes,
    whole,
    widths,
    with_parameters,
)


@family
def activation(draw):
    data = Input(shape_of(draw), *one_of(draw, (-2, 2), (-100, 100)))
    name = one_of(draw, "sigmoid", "tanh", "softrelu", "leaky", "elu", "gelu")
    if name in ("sigmoid", "tanh", "softrelu"):
        return Drawn(Case("Activation", [data], {"act_type": name}), ROUNDED)
    attrs = {"act_type": name, "slope": one_of(draw, 0.25, 0, 1, 2, -1.5)}
    return Drawn(Case("LeakyReLU", [data], attrs), EXACT if name == "leaky" else ROUNDED)


@family
def prelu(draw):
    shape = shape_of(draw)
    gamma = one_of(draw, shape[:2][-1:], shape[:2][-1:], (1,))
    return Drawn(Case("LeakyReLU", [shape, gamma], {"act_type": "prelu"}), EXACT)


@family
def softmax(draw):
    shape = shape_of(draw)
    axis, name = axis_of(draw, shape), one_of(draw, "softmax", "log_softmax")
    data = Input(shape, *one_of(draw, (-2, 2), (-100, 100), (-1000, -996)))
    attrs = {"axis": axis, "temperature": one_of(draw, None, None, 2, -4)}
    return Drawn(Case(name, [data], attrs), ROUNDED)


@family
def softmax_output(draw):
    shape, kind = shape_of(draw, 2, 4), one_of(draw, "multi_output", "preserve_shape", "")
    rows, classes, positions = (
        find("SoftmaxOutput").parse({kind: True} if kind else {}).blocks(shape)
    )
    label = {"multi_output": (rows, positions), "preserve_shape": shape[:-1], "": (rows,)}[kind]
    assume(label != shape)
    ignores = draw(flags)
    attrs = {"use_ignore": ignores, "normalization": one_of(draw, "null", "batch", "valid")}
    attrs |= {"grad_scale": one_of(draw, 1, -2)} | ({kind: True} if kind else {})
    attrs |= {} if kind == "multi_output" else {"smooth_alpha": one_of(draw, 0, 0.25)}
    return Drawn(
        Case("SoftmaxOutput", [shape, whole(draw, label, -ignores, classes)], attrs), ROUNDED
    )


@family
def masked_softmax(draw):
    shape = shape_of(draw)
    lengths = whole(draw, shape[:-1] or (1,), 0, shape[-1] + 1)
    attrs = {"use_length": True, "temperature": one_of(draw, None, 2, -4)}
    return Drawn(Case("softmax", [shape, lengths], attrs), ROUNDED)


@family
def dropout(draw):
    shape = shape_of(draw, limit=one_of(draw, MAX_SIZE, 70_000))
    axes = one_of(draw, (), (), tuple(i for i in range(len(shape)) if draw(flags)))
    attrs = {"p": one_of(draw, 0.5, 0.75, 1), "axes": axes}
    return Drawn(Case("Dropout", [shape], attrs, training=True), EXACT)


@family
def sequence_mask(draw):
    shape, axis = shape_of(draw, 2, limit=one_of(draw, MAX_SIZE, 70_000)), one_of(draw, 0, 1)
    attrs = {"use_sequence_length": True, "axis": axis, "value": one_of(draw, 0, -1.5)}
    steps = whole(draw, (shape[1 - axis],), 0, shape[axis] + 2)
    return Drawn(Case("SequenceMask", [shape, steps], attrs), EXACT)


@family
def layer_norm(draw):
    shape = shape_of(draw)
    axis = one_of(draw, -1, len(shape) - 1, axis_of(draw, shape))
    attrs = {"axis": axis, "eps": _eps(draw, shape[axis])}
    inputs = [shape, (shape[axis],), (shape[axis],)]
    return Drawn(Case("LayerNorm", inputs, attrs), ROUNDED, math.prod(shape) // shape[axis])


@family
def batch_norm(draw):
    shape = shape_of(draw)
    return _batch_norm(draw, shape, one_of(draw, 1 % len(shape), -1, axis_of(draw, shape)))


def _batch_norm(draw, shape, axis):
    channel, terms = (shape[axis],), math.prod(shape) // shape[axis]
    attrs = {"axis": axis, "eps": _eps(draw, terms), "momentum": one_of(draw, 0.9, 0, 0.5)}
    attrs |= {"fix_gamma": draw(flags), "use_global_stats": one_of(draw, False, False, True)}
    inputs = [shape, channel, channel, channel, positive(channel)]
    return Drawn(Case("BatchNorm", inputs, attrs, training=draw(flags)), ROUNDED, terms)


def _eps(draw, count):
    """A few values may be nearly equal, and then only eps keeps the division well conditioned."""
    return one_of(draw, 0.25, 1, *[1e-5] * (count >= 24))


@family
def lrn(draw):
    attrs = {"nsize": one_of(draw, 5, 1, 3, 7, 17), "alpha": one_of(draw, 1e-4, 0.5)}
    attrs |= {"beta": one_of(draw, 0.75, 0.5, 1), "knorm": one_of(draw, 2, 1)}
    return Drawn(Case("LRN", [shape_of(draw, 3, 6)], attrs), ROUNDED)


@family
def fused_norm(draw):
    drawn = _batch_norm(draw, shape_of(draw, 2, 5), 1)
    activation = one_of(draw, "relu", "clip", "hard swish", None)
    return drawn._replace(followers=Followers(None, draw(flags) or not activation, activation))


@family
def rnn(draw):
    data, hidden = (draw(sizes), draw(sizes | widths), draw(widths)), draw(widths)
    if draw(st.integers(0, 3)) == 3:
        data, hidden = resized((2, 3, 5), one_of(draw, 1, 2), draw(lengths)), hidden % 20 + 1
    attrs = {"mode": one_of(draw, "lstm", "gru", "rnn_tanh"), "state_size": hidden}
    attrs |= {"num_layers": draw(st.integers(1, 3)), "bidirectional": draw(flags)}
    attrs |= {"projection_size": draw(widths)} if attrs["mode"] == "lstm" and draw(flags) else {}
    case = with_parameters("RNN", data, attrs | {"state_outputs": draw(flags)})
    # Weights this small keep rounding from growing with each step.
    bound = 1 / math.sqrt(max(data[2], 2 * hidden, 2 * attrs.get("projection_size", 0)))
    case.inputs[1] = Input(case.inputs[1].shape, -bound, bound)
    case.training = draw(flags)
    return Drawn(case, ROUNDED, data[0] * data[1])
