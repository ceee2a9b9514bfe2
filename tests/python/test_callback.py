import logging
import os
import re

import pytest

import addback as mx
from addback.model import BatchEndParam


def logged(callback, caplog):
    """The lines of five batches, of which the first three are right."""
    metric = mx.metric.Accuracy()
    with caplog.at_level(logging.INFO):
        for index in range(5):
            metric.update([mx.nd.array([index < 3])], [mx.nd.array([[0, 1]])])
            callback(BatchEndParam(7, index, metric, None))
    assert metric.get_global()[1] == 0.6
    return [re.sub(r"Speed: \S+", "Speed: N", line) for line in caplog.messages]


@pytest.mark.parametrize(("reset", "span", "last"), [(True, "2-4", 0), (False, "0-4", 0.6)])
def test_speedometer(caplog, reset, span, last):
    assert logged(mx.callback.Speedometer(1, 2, reset), caplog) == [
        "Epoch[7] Batch [0-2]\tSpeed: N samples/sec\taccuracy=1.000000",
        f"Epoch[7] Batch [{span}]\tSpeed: N samples/sec\taccuracy={last:f}",
    ]


@pytest.mark.parametrize(
    ("callback", "last"),
    [
        (mx.callback.log_train_metric(4, True), "Iter[7] Batch[4] Train-accuracy=0.500000"),
        (mx.callback.ProgressBar(5, 10), "[========--] 80%\r"),
        (mx.callback.LogValidationMetricsCallback(), "Epoch[7] Validation-accuracy=0.600000"),
    ],
)
def test_last_line(caplog, callback, last):
    assert logged(callback, caplog)[-1] == last


def test_do_checkpoint_keeps_its_period(tmp_path):
    callback = mx.callback.do_checkpoint(tmp_path / "m", period=2)
    for epoch in range(5):
        callback(epoch, mx.sym.var("w"), {"w": mx.nd.ones(1)}, {})
    assert sorted(os.listdir(tmp_path)) == ["m-0002.params", "m-0004.params", "m-symbol.json"]
