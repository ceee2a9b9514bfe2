"""`gluon.loss` against its formulas in NumPy, and at the edges of its ranges."""

import numpy as np
import pytest

import addback as mx
from addback.gluon import loss

rng = np.random.default_rng(0)
PRED, OTHER, THIRD = rng.normal(size=(3, 4, 3))
CHANCE, SHARE = rng.uniform(0.1, 0.9, size=(2, 4, 3))
SIGN, CLASSES, COUNTS = np.sign(OTHER), np.array([2, 0, 1, 2]), np.arange(12.0).reshape(4, 3)
WEIGHTS, POSITIVE = rng.uniform(size=(4, 1)), rng.uniform(1, 3, size=(1, 3))


def arrays(*values, dtype="float64"):
    return [x if x is None else mx.nd.array(x, dtype=dtype) for x in values]


def log_softmax(x, axis=1):
    return x - np.log(np.exp(x).sum(axis, keepdims=True))


def entropy(p, label, positive=1):
    return -positive * label * np.log(p) - (1 - label) * np.log(1 - p)


def huber(x, label):
    d = abs(x - label)
    return np.where(d > 0.7, d - 0.35, d * d / 1.4).mean(1)


def cosine(x, y, label, weights):
    cos = (x * y).sum(1) / np.linalg.norm(x, axis=1) / np.linalg.norm(y, axis=1)
    return np.where(label == 1, 1 - cos, np.maximum(cos + 0.5, 0))[:, None] * weights


def full_poisson(x, counts):
    n = counts[counts > 1]
    stirling = n * np.log(n) - n + np.log(2 * np.pi * n) / 2
    return [((x - counts * np.log(x + 1e-8)).sum() + stirling.sum()) / x.size]


def sdml(x, y):
    label = np.where(np.eye(4), 0.7, 0.1)
    return 2 * (label * (np.log(label) - log_softmax(-((x[:, None] - y) ** 2).sum(2)))).sum(1)


def ctc(x, label, lengths):
    """One label in two steps: the class twice, or before or after a blank."""
    (a, blank_a), (b, blank_b) = np.exp(log_softmax(x[0]))[:2, [1, 2]]
    return [-np.log(a * b + a * blank_b + blank_a * b)]


CASES = [
    (loss.L2Loss(), (PRED, OTHER.ravel()), lambda x, y: ((x - OTHER) ** 2).mean(1) / 2),
    (loss.L2Loss(3, 1), (PRED, OTHER, WEIGHTS), lambda x, y, w: 1.5 * (w * (x - y) ** 2).mean(0)),
    (loss.L1Loss(2), (PRED[0], OTHER[0]), lambda x, y: 2 * abs(x - y)),
    (loss.HuberLoss(0.7), (PRED, OTHER), huber),
    (loss.PoissonNLLLoss(2), (PRED, COUNTS), lambda x, y: [2 * (np.exp(x) - y * x).mean()]),
    (loss.PoissonNLLLoss(None, False, compute_full=True), (CHANCE, COUNTS), full_poisson),
    (
        loss.SigmoidBCELoss(),
        (PRED, CHANCE, None, POSITIVE),
        lambda x, y, _, positive: entropy(1 / (1 + np.exp(-x)), y, positive).mean(1),
    ),
    (
        loss.SigmoidBCELoss(from_sigmoid=True),
        (SHARE, CHANCE, WEIGHTS),
        lambda x, y, w: (w * entropy(x, y)).mean(1),
    ),
    (loss.LogisticLoss(), (PRED, SIGN), lambda x, y: np.log1p(np.exp(-x * y)).mean(1)),
    (
        loss.LogisticLoss(label_format="binary"),
        (PRED, SIGN > 0),
        lambda x, y: np.log1p(np.exp(-x * SIGN)).mean(1),
    ),
    (loss.HingeLoss(0.5), (PRED, SIGN), lambda x, y: np.maximum(0.5 - x * y, 0).mean(1)),
    (loss.SquaredHingeLoss(), (PRED, SIGN), lambda x, y: (np.maximum(1 - x * y, 0) ** 2).mean(1)),
    (
        loss.SoftmaxCELoss(weight=2),
        (PRED, CLASSES, WEIGHTS),
        lambda x, y, w: -2 * w[:, 0] * log_softmax(x)[range(4), y],
    ),
    (
        loss.SoftmaxCELoss(0, sparse_label=False, batch_axis=1),
        (PRED, CHANCE),
        lambda x, y: -(y * log_softmax(x, 0)).sum(0),
    ),
    (loss.SoftmaxCELoss(from_logits=True), (PRED, CLASSES), lambda x, y: -x[range(4), y]),
    (loss.KLDivLoss(False), (PRED, CHANCE), lambda x, y: (y * (np.log(y) - log_softmax(x))).sum(1)),
    (loss.CTCLoss(), (PRED[None], [[1, -1]], [2]), ctc),
    (
        loss.CTCLoss("TNC", "TN"),
        (PRED[:2, None], [[1], [0]], None, [1]),
        lambda x, y, *_: ctc(x.swapaxes(0, 1), y, None),
    ),
    (
        loss.TripletLoss(2, weight=3),
        (PRED, OTHER, THIRD),
        lambda x, a, b: 3 * np.maximum(((a - x) ** 2 - (b - x) ** 2).sum(1) + 2, 0),
    ),
    (loss.CosineEmbeddingLoss(margin=-0.5), (PRED, OTHER, np.array([1, -1] * 2), WEIGHTS), cosine),
    (loss.SDMLLoss(weight=2), (PRED, OTHER), sdml),
]


@pytest.mark.parametrize("is_hybridized", [False, True])
@pytest.mark.parametrize(("block", "inputs", "formula"), CASES, ids=[x[0].name for x in CASES])
def test_a_loss_and_its_gradient_follow_its_formula(block, inputs, formula, is_hybridized):
    block.hybridize(is_hybridized)
    (x, *rest), given = inputs, arrays(*inputs)
    given[0].attach_grad()
    with mx.autograd.record():
        found = block(*given)
    found.backward()
    expected = np.asarray(formula(x, *rest))
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_allclose(found.asnumpy(), expected, rtol=1e-7)
    steps = 1e-6 * np.eye(x.size).reshape(-1, *x.shape)
    rises = [np.sum(formula(x + h, *rest)) - np.sum(formula(x - h, *rest)) for h in steps]
    np.testing.assert_allclose(given[0].grad.asnumpy().ravel(), np.divide(rises, 2e-6), atol=1e-6)


def test_binary_entropy_is_exact_for_confident_and_for_undecided_logits():
    x, label = arrays([30, -30, 200, 0, 0], [1, 0, 0, 0, 1], dtype="float32")
    x.attach_grad()
    with mx.autograd.record():
        found = loss.SigmoidBCELoss()(x, label)
    found.backward()
    tiny = np.exp(-30)
    np.testing.assert_allclose(found.asnumpy(), [tiny, tiny, 200, np.log(2), np.log(2)], 1e-5)
    np.testing.assert_allclose(x.grad.asnumpy(), [-tiny, tiny, 1, 0.5, -0.5], 1e-5)


def test_a_vector_of_zeros_has_a_cosine_of_zero_and_a_finite_gradient():
    x, y, label = arrays([[0, 0]], [[1, 2]], [1], dtype="float32")
    x.attach_grad()
    with mx.autograd.record():
        found = loss.CosineEmbeddingLoss()(x, y, label)
    found.backward()
    assert found.asscalar() == 1
    assert np.isfinite(x.grad.asnumpy()).all()


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: loss.HuberLoss(0), "rho"),
        (lambda: loss.LogisticLoss(label_format="hot"), "label_format"),
        (lambda: loss.CTCLoss("NCT"), "layout"),
        (lambda: loss.CTCLoss(label_layout="N"), "label_layout"),
        (lambda: loss.SDMLLoss(batch_axis=1), "batch_axis"),
        (lambda: loss.L1Loss(mx.nd.ones(3))(*arrays(PRED, OTHER)), "sample_weight"),
        (lambda: loss.L2Loss()(*arrays(PRED, CLASSES)), r"\(4, 3\)"),
    ],
)
def test_bad_input_is_refused_with_its_cause(attempt, cause):
    with pytest.raises(mx.MXNetError, match=cause):
        attempt()
