"""Small things that programs written for MXNet's Gluon count on."""

import numpy as np
import pytest

import addback as mx
from addback.gluon import nn


class KeyedByName(nn.Block):
    def __init__(self, units=2):
        super().__init__()
        layer = nn.Dense(units, in_units=3)
        self.register_child(layer, layer.name)

    def forward(self, x):
        return next(iter(self._children.values()))(x)


def test_load_finds_children_that_are_keyed_by_their_names(tmp_path):
    saved, fresh, wider = KeyedByName(), KeyedByName(), KeyedByName(5)
    saved.initialize()
    saved.save(tmp_path / "m")
    fresh.load(tmp_path / "m")
    x = mx.nd.ones((1, 3))
    assert fresh(x).asnumpy().tolist() == saved(x).asnumpy().tolist()
    keys = list(wider._children)
    with pytest.raises(mx.MXNetError, match="shape"):
        wider.load(tmp_path / "m")
    assert list(wider._children) == keys


def test_the_parts_of_a_csr_batch_stay_sparse():
    parts = mx.gluon.utils.split_data(mx.nd.eye(4).tostype("csr"), 2)
    assert [part.stype for part in parts] == ["csr", "csr"]
    assert np.array_equal(parts[1].asnumpy(), np.eye(4)[2:])


def test_initializers_are_equal_by_their_class_and_settings():
    init = mx.init
    assert len({init.Xavier(), init.Xavier(), init.Xavier(magnitude=1), init.One()}) == 3
    assert init.Constant(np.ones(2)) == init.Constant(np.ones(2)) != init.Constant(np.zeros(2))


def test_a_number_given_to_a_hybridized_block_is_a_value_error():
    block = nn.HybridLambda(lambda F, x, y: x + y)
    block.hybridize()
    with pytest.raises(ValueError, match="int"):
        block(mx.nd.ones(2), 1)


def test_a_hook_may_decode_the_names_that_it_gets():
    block, names = nn.Activation("relu", prefix="a_"), []
    block.hybridize()
    block.register_op_hook(lambda name, *_: names.append(mx.base.py_str(name)))
    block(mx.nd.ones(2))
    assert names == ["a_fwd_output"]
