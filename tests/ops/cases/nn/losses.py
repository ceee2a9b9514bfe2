from functools import partial
from math import log

from .. import SINGLE, Case, Input, given, scrambled

loss = partial(Case, no_derivative="a loss layer makes its own gradient")
labelled = partial(loss, refuses_non_finite={"label": "label holds"})


def softmax_output(data, label, **attrs):
    return labelled("SoftmaxOutput", [data, Input(label, 0, 3, whole=True)], attrs)


CASES = [
    softmax_output((4, 3), (4,)),
    softmax_output((4, 5), (4,), grad_scale=0.5, normalization="batch", smooth_alpha=0.25),
    softmax_output((6, 3), (6,), use_ignore=True, ignore_label=1, normalization="valid"),
    softmax_output((4, 3), (4,), out_grad=True),
    softmax_output((2, 3, 1, 1), (2,)),
    softmax_output((2, 3, 2, 2), (2, 4), multi_output=True),
    softmax_output((2, 3, 2, 2), (2, 2, 2), multi_output=True, normalization="valid"),
    softmax_output((2, 4, 3), (2, 4), preserve_shape=True, normalization="batch"),
    labelled("SoftmaxOutput", [(4, 3), Input((4, 3), 0, 1)]),
    loss(
        "SoftmaxOutput",
        [Input(values=[[0, log(3)]]), Input(values=[1], dtype="int32")],
        expected=[[0.25, 0.75]],
    ),
    loss("MakeLoss", [Input(values=[1, -2])], {"grad_scale": 3}, expected=[1, -2]),
    loss(
        "MakeLoss",
        [(4, 3)],
        {"normalization": "batch"},
    ),
    loss(
        "MakeLoss",
        [(4, 3)],
        {"normalization": "valid", "valid_thresh": 0.5},
    ),
    loss("make_loss", given([[1, -2], [4, 3]]), expected=[[1, -2], [4, 3]]),
    # From MXNet 1.9.1.
    labelled(
        "SoftmaxOutput",
        [scrambled(1, 3, 2, step=1 / 2), Input(values=[[0, 2]])],
        {"multi_output": True},
        dtypes=SINGLE,
        expected=[[[0.736125, 0.628532], [0.099624, 0.231224], [0.164252, 0.140244]]],
    ),
]
