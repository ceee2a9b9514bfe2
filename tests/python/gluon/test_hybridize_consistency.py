import numpy as np
import pytest

import addback as mx
from addback.gluon import nn
from addback.test_utils import check_gluon_hybridize_consistency as check

DATA = [mx.nd.array([[1, -2], [3, 4]])]


def test_both_blocks_get_the_same_random_parameters():
    mx.random.seed(0)
    check(lambda: nn.Dense(3), DATA)
    check(lambda: nn.Activation("tanh"), DATA, np.tanh, test_grad=False)
    with pytest.raises(AssertionError, match="numpy_func"):
        check(lambda: nn.Activation("tanh"), DATA, np.sin)


@pytest.mark.parametrize(
    ("traced", "culprit"),
    [(lambda x: 2 * x, "output"), (lambda x: 2 * x - mx.sym.BlockGrad(x), "gradient 0")],
)
def test_a_difference_is_named(traced, culprit):
    with pytest.raises(AssertionError, match=f"hybridized {culprit}"):
        check(lambda: nn.HybridLambda(lambda F, x: traced(x) if F is mx.sym else x * 1), DATA)
