import numpy as np
import pytest

import addback as mx
from addback.io import DataBatch


def generate(length):
    """The loss is `w * sum(data)`, plus `extra` in the longest bucket."""
    total = mx.sym.sum(mx.sym.var("data"), axis=1, keepdims=True)
    loss = mx.sym.FullyConnected(total, num_hidden=1, no_bias=True)
    if length >= 5:
        loss = loss + mx.sym.var("extra_bias" if length == 5 else "unknown_bias")
    return mx.sym.MakeLoss(loss), ["data"], None


def batch(length):
    data = [mx.nd.ones((1, length))]
    return DataBatch(data, bucket_key=length, provide_data=[("data", (1, length))])


def bound(**options):
    module = mx.mod.BucketingModule(generate, 5)
    module.bind([("data", (1, 5))], **options)
    module.init_params(mx.init.Constant(1))
    module.init_optimizer(optimizer_params={"learning_rate": 1})
    return module


def values(module):
    return [x.asscalar() for x in module.get_params()[0].values()]


def test_buckets_share_parameters_and_update_only_those_that_they_use():
    module = bound()
    for length in (5, 2, 3):
        module.forward_backward(batch(length))
        module.update()
    assert values(module) == [1 - 10, -1]


def test_added_gradients_of_all_buckets_reach_the_update():
    module = bound(grad_req="add")
    for length in (5, 2, 3):
        module.forward_backward(batch(length))
    module.update()
    assert values(module) == [1 - 10, -1]


def test_a_parameter_that_the_default_bucket_lacks_is_refused():
    with pytest.raises(mx.MXNetError, match="unknown_bias"):
        bound().forward(batch(6))


def test_a_checkpoint_serves_old_and_new_buckets(tmp_path):
    module = bound()
    module.switch_bucket(3, [("data", (1, 3))])
    assert module.data_shapes[0].shape == (1, 3)
    module.forward_backward(batch(3))
    module.update()
    module.save_checkpoint(tmp_path / "b", 1)
    loaded = mx.mod.BucketingModule.load(tmp_path / "b", 1, generate, 5)
    loaded.bind([("data", (1, 5))], for_training=False)
    for length in (3, 4, 5):
        loaded.forward(batch(length))
        np.testing.assert_array_equal(loaded.get_outputs()[0].asnumpy(), [[-2 * length]])
