import numpy as np
import pytest

import addback as mx
from addback import metric

LABELS = mx.nd.array([0, 1, 1, 1])
SCORES = mx.nd.array([[0.8, 0.2], [0.6, 0.4], [0.1, 0.9], [0.3, 0.7]])
LOSSES = -np.log([0.8, 0.4, 0.9, 0.7])


@pytest.mark.parametrize(
    ("name", "settings", "pred", "value"),
    [
        ("acc", {}, SCORES, 0.75),
        ("acc", {}, mx.nd.array([0, 0, 0, 1]), 0.5),
        ("top_k_acc", {"top_k": 2}, mx.nd.array([[1, 2, 3], [3, 2, 1], [2, 1, 3], [1, 3, 2]]), 0.5),
        ("ce", {}, SCORES, LOSSES.mean()),
        ("nll_loss", {}, SCORES, LOSSES.mean()),
        ("perplexity", {"ignore_label": 0}, SCORES, np.exp(LOSSES[1:].mean())),
        ("f1", {}, SCORES, 0.8),
        ("mcc", {"average": "micro"}, SCORES, 3**-0.5),
        ("mae", {}, SCORES[:, 1:], 0.3),
        ("mse", {}, SCORES[:, 1], 0.125),
        ("rmse", {}, SCORES[:, 1], 0.125**0.5),
        ("pearsonr", {}, mx.nd.array([3, 1, 2, 0]), -(0.6**0.5)),
        ("loss", {}, SCORES * mx.nd.array([1, 3]), 1.05),
    ],
)
def test_value_and_config(name, settings, pred, value):
    first = metric.create(name, **settings)
    rebuilt = metric.create(**first.get_config())
    assert np.isnan(rebuilt.get()[1])
    rebuilt.update([LABELS], [pred])
    assert rebuilt.get() == (first.name, pytest.approx(value))
    rebuilt.reset_local()
    assert np.isnan(rebuilt.get()[1])
    assert rebuilt.get_global() == (first.name, pytest.approx(value))


@pytest.mark.parametrize(("name", "pred"), [("f1", SCORES), ("pearsonr", SCORES[:, 0])])
def test_micro_average_pools_the_batches(name, pred):
    whole, parts = metric.create(name), metric.create(name, average="micro")
    whole.update(LABELS, pred)
    for part in (slice(0, 1), slice(1, 4)):
        parts.update(LABELS[part], pred[part])
    assert parts.get()[1] == pytest.approx(whole.get()[1])


def test_composite_of_names_functions_and_subclasses():
    @metric.register
    class Outputs(metric.EvalMetric):
        def __init__(self):
            super().__init__("outputs")

        def update(self, labels, preds):
            self.sum_metric += len(preds)
            self.num_inst += 1

    first_only = metric.np(lambda label, pred: (pred.sum(), 2), allow_extra_outputs=True)
    composite = metric.create([metric.Accuracy(output_names=["b"]), "outputs", first_only])
    composite.update_dict({"label": LABELS}, {"a": LABELS, "b": SCORES})
    expected = [("accuracy", 0.75), ("outputs", 2), ("custom(<lambda>)", 1.5)]
    assert composite.get_name_value() == composite.get_global_name_value() == expected


@pytest.mark.parametrize(
    ("name", "labels", "cause"),
    [
        ("acc", [LABELS, LABELS], "2 labels for 1 predictions"),
        ("acc", [LABELS[:3]], "do not fit"),
        ("ce", [LABELS - 1], "a label is -1"),
        ("f1", [mx.nd.arange(4)], "two classes"),
        ("mse", [LABELS[:2]], "labels have shape"),
    ],
)
def test_labels_that_do_not_fit_are_refused(name, labels, cause):
    with pytest.raises(mx.MXNetError, match=cause):
        metric.create(name).update(labels, [SCORES])
