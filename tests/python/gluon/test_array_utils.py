import numpy as np
import pytest
from numpy.testing import assert_allclose

import addback as mx
from addback.gluon import utils


def test_an_uneven_split_loses_no_sample():
    contexts = [mx.cpu(i) for i in range(3)]
    parts = utils.split_and_load(np.arange(5), contexts, even_split=False)
    assert [x.asnumpy().tolist() for x in parts] == [[0, 1], [2, 3], [4]]
    assert [x.context for x in parts] == contexts
    with pytest.raises(ValueError, match="even_split=False"):
        utils.split_data(mx.nd.arange(5), 3)


@pytest.mark.parametrize(("limit", "factor"), [(50, 0.1), (1000, 1)])
def test_clipping_scales_dense_sparse_and_float16_arrays_together(limit, factor):
    sparse = mx.nd.array([[0], [400]]).tostype("row_sparse")
    arrays = [mx.nd.array([300], dtype="float16"), sparse]  # 300 squared overflows float16
    assert utils.clip_global_norm(arrays, limit) == 500
    assert_allclose([x.asnumpy().sum() for x in arrays], [300 * factor, 400 * factor], 1e-3)
    assert sparse.stype == "row_sparse" and sparse.indices.size == 1
