import numpy as np
import pytest

import addback as mx


def test_pcc_is_the_correlation_of_one_hot_vectors_over_batches_with_new_classes():
    labels, guesses = np.array([0, 1, 1, 0, 2, 3, 2]), np.array([0, 1, 0, 0, 2, 1, 3])
    metric = mx.metric.create("pcc")
    metric.update([labels[:3]], [guesses[:3]])
    metric.update([labels[3:]], [np.eye(4)[guesses[3:]]])
    x, y = ((np.eye(4)[z] - np.eye(4)[z].mean(0)).ravel() for z in (labels, guesses))
    assert metric.get()[1] == pytest.approx(np.corrcoef(x, y)[0, 1])
