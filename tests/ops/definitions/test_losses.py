"""Known gradients of the losses, most of which finite differences cannot check."""

from math import inf, log

import numpy as np
import pytest

import addback as mx

ODDS = [[0, log(3)], [0, 0]]  # its softmax is [[1/4, 3/4], [1/2, 1/2]]
POSITIONS = [[[0, 0], [log(3), 0]]]  # the same, as one sample with two positions
HEAD = 3  # the incoming gradient, which most losses leave out
SCORES = [[-1, 0, 1, -3]]
SVM = {"margin": 2, "regularization_coefficient": 3}

KNOWN = [
    ("SoftmaxOutput", [ODDS, [1, 0]], {}, [[0.25, -0.25], [-0.5, 0.5]]),
    ("Softmax", [ODDS, [1, 0]], {"grad_scale": 4}, [[1, -1], [-2, 2]]),
    ("SoftmaxOutput", [ODDS, [1, 0]], {"out_grad": True}, [[0.75, -0.75], [-1.5, 1.5]]),
    ("SoftmaxOutput", [ODDS, [1, 0]], {"normalization": "batch"}, [[0.125, -0.125], [-0.25, 0.25]]),
    ("SoftmaxOutput", [ODDS, [1, 0]], {"smooth_alpha": 0.25}, [[0, 0], [-0.25, 0.25]]),
    (
        "SoftmaxOutput",
        [ODDS, [1, -1]],
        {"use_ignore": True, "normalization": "valid"},
        [[0.25, -0.25], [0, 0]],
    ),
    ("SoftmaxOutput", [ODDS, [[0.5, 0.5], [1, 0]]], {}, [[-0.25, 0.25], [-0.5, 0.5]]),
    (
        "SoftmaxOutput",
        [POSITIONS, [[1, 0]]],
        {"multi_output": True},
        [[[0.125, -0.25], [-0.125, 0.25]]],
    ),
    ("SoftmaxOutput", [[ODDS], [[1, 0]]], {"preserve_shape": True}, [[[0.25, -0.25], [-0.5, 0.5]]]),
    ("MakeLoss", [[5, -1]], {"grad_scale": 2}, [2, 2]),
    ("MakeLoss", [[[5, -1], [0, 1]]], {"normalization": "batch"}, [[0.5, 0.5], [0.5, 0.5]]),
    ("MakeLoss", [[5, 1, 2]], {"normalization": "valid", "valid_thresh": 1}, [0.5, 0.5, 0.5]),
    ("make_loss", [[5, -1]], {}, [1, 1]),
    ("LinearRegressionOutput", [[[1, 4]], [[2, 0]]], {"grad_scale": 3}, [[-1.5, 6]]),
    ("LinearRegressionOutput", [[[1], [4]], [2, 0]], {}, [[-1], [4]]),
    ("LogisticRegressionOutput", [ODDS, [[1, 0], [0, 1]]], {}, [[-0.25, 0.375], [0.25, -0.25]]),
    ("MAERegressionOutput", [[[1, 4, 2]], [[2, 0, 2]]], {"grad_scale": 6}, [[-2, 2, -2]]),
    ("SVMOutput", [SCORES, [2]], SVM, [[6, 12, -6, 0]]),
    ("SVMOutput", [SCORES, [2]], SVM | {"use_linear": True}, [[3, 3, -3, 0]]),
    ("softmax_cross_entropy", [ODDS, [1, 0]], {}, [[0.75, -0.75], [-1.5, 1.5]]),
    ("CTCLoss", [[[[0, 0, 0]]] * 2, [[1]]], {}, [[[0, -1, 1]]] * 2),
]


def run(op, inputs, **attrs):
    """The output, and the gradient of the data."""
    data, *others = map(mx.nd.array, inputs)
    data.attach_grad()
    with mx.autograd.record():
        output = getattr(mx.nd, op)(data, *others, **attrs)
    output.backward(mx.nd.full(output.shape, HEAD))
    return output.asnumpy(), data.grad.asnumpy()


@pytest.mark.parametrize(("op", "inputs", "attrs", "expected"), KNOWN)
def test_known_gradient(op, inputs, attrs, expected):
    np.testing.assert_allclose(run(op, inputs, **attrs)[1], expected, atol=1e-6)


def test_ctc_label_that_cannot_fit_spoils_no_other_sample():
    loss, grad = run("CTCLoss", [np.zeros((2, 2, 3)), [[1, 1], [1, 0]]])
    np.testing.assert_allclose(loss, [inf, log(3)], rtol=1e-6)
    np.testing.assert_allclose(grad, [[[0, 0, 0], [0, -1, 1]]] * 2, atol=1e-6)


@pytest.mark.parametrize("label", [2, -2, np.nan])
@pytest.mark.parametrize("op", ["SoftmaxOutput", "SVMOutput", "softmax_cross_entropy", "CTCLoss"])
def test_label_that_is_no_class_is_refused(op, label):
    inputs = [[[[0, 0]]], [[label]]] if op == "CTCLoss" else [[[0, 0]], [label]]
    with pytest.raises(mx.MXNetError, match="label holds"):
        run(op, inputs)


SOFTMAX_MODES = [
    (ODDS, (2,), {}),
    (ODDS, (2,), {"use_ignore": True, "ignore_label": 255}),
    (ODDS, (2,), {"normalization": "valid"}),
    (ODDS, (2,), {"smooth_alpha": 0.25}),
    (ODDS, (2,), {"out_grad": True}),
    (ODDS, (2, 2), {}),
    (POSITIONS, (1, 2), {"multi_output": True}),
    ([ODDS], (1, 2), {"preserve_shape": True}),
]


@pytest.mark.parametrize("stray", [2, -1, np.nan, inf, 2.0**64])
@pytest.mark.parametrize(("data", "shape", "attrs"), SOFTMAX_MODES)
def test_softmax_output_refuses_a_stray_label_in_every_mode(data, shape, attrs, stray):
    label = np.zeros(shape)
    label.flat[-1] = stray
    with pytest.raises(mx.MXNetError, match="label holds"):
        run("SoftmaxOutput", [data, label], **attrs)
    args = {"data": mx.nd.array(data), "out_label": mx.nd.array(label)}
    net = mx.sym.SoftmaxOutput(mx.sym.var("data"), name="out", **attrs)
    executor = net.bind(mx.cpu(), args, {"data": mx.nd.zeros(np.shape(data))})
    (output,) = executor.forward(is_train=True)
    with pytest.raises(mx.MXNetError, match="label holds"):
        executor.backward(mx.nd.ones_like(output))


def test_softmax_output_ignores_a_label_beyond_the_classes_only_when_told_to():
    grad = run("SoftmaxOutput", [ODDS, [1, 255]], use_ignore=True, ignore_label=255)[1]
    np.testing.assert_allclose(grad, [[0.25, -0.25], [0, 0]], atol=1e-6)
    with pytest.raises(mx.MXNetError, match="use_ignore=True"):
        run("SoftmaxOutput", [ODDS, [1, 255]], ignore_label=255)
