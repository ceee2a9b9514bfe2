import numpy as np
import pytest

import addback as mx
from addback.contrib.quantization._ranges import Seen

NORMAL = np.random.default_rng(0).normal(size=200_000)


def least_divergent(*batches):
    seen = Seen("x", counts=True)
    for batch in batches:
        seen.add(mx.nd.array(batch))
    return seen.least_divergent(is_unsigned=True)


def test_a_thin_tail_is_clipped():
    low, high = least_divergent(np.append(NORMAL, 6))
    assert 3 < -low <= high < 5


def test_zeros_change_nothing():
    positive = NORMAL[NORMAL > 0]
    assert least_divergent(np.pad(positive, 10**6))[1] == least_divergent(positive)[1]


def test_rare_large_values_and_a_common_small_one_do_not_ruin_the_range():
    assert least_divergent(np.concatenate([NORMAL, np.full(10**5, 0.3), [40, 45, 50]]))[1] > 25


def test_the_order_of_batches_does_not_matter():
    batches = NORMAL[:1000] * 1e-3, np.zeros(5), NORMAL, NORMAL[:1000] * 2
    assert least_divergent(*batches) == least_divergent(*batches[::-1])


@pytest.mark.parametrize("value", [0, 1e-42, -3, 3e38])
def test_a_constant_keeps_its_value(value):
    assert least_divergent(np.full(9, value)) == (np.float32(value),) * 2
