"""Unknown sizes flow both ways, and only where a single size fits."""

import numpy as np
import pytest

import addback as mx

S = mx.sym


def conv(x, **options):
    return S.Convolution(x, kernel=(3, 3), num_filter=4, **options)


def known(*shape):
    return S.var("known", shape=shape)


@pytest.mark.parametrize(
    "layer, declared, output, expected",
    [
        (conv, (0, 3, 0, 0), (2, 4, 6, 5), (2, 3, 8, 7)),
        (conv, None, (2, 4, 6, 5), (2, 0, 8, 7)),
        (lambda x: conv(x, weight=known(4, 5, 3, 3)), None, (2, 4, 1, 1), (2, 5, 3, 3)),
        (lambda x: conv(x, stride=(2, 1)), (0, 3, 0, 0), (2, 4, 6, 5), (2, 3, 0, 7)),
        (lambda x: S.Pooling(conv(x), kernel=(2, 2)), (0, 3, 0, 0), (2, 4, 6, 5), (2, 3, 9, 8)),
        (lambda x: S.Pooling(x, global_pool=True), (0, 0, 0, 0), (2, 4, 1, 1), (2, 4, 0, 0)),
        (lambda x: S.transpose(x, (1, 2, 0)), None, (2, 3, 4), (4, 2, 3)),
        (lambda x: S.split(x, 7)[1], None, (2, 3), (2, 0)),
        (lambda x: S.split(x, 3)[1], (0, 0, 0), (2, 5, 4), (2, 15, 4)),
        (lambda x: S.split(x, 3, squeeze_axis=True)[2], (0, 3), (5,), (5, 3)),
        (lambda x: S.concat(known(0, 4), x), None, (2, 9), (2, 5)),
        (lambda x: S.stack(known(0, 4), x, axis=-1), None, (3, 4, 2), (3, 4)),
        (lambda x: S.dot(x, known(4, 5)), None, (2, 5), (2, 4)),
        (lambda x: S.dot(known(4, 2), x, True, True), (0, 0), (2, 5), (5, 4)),
        (lambda x: S.batch_dot(x, known(0, 4, 5)), None, (3, 2, 5), (3, 2, 4)),
        (S.flatten, (0, 0, 0), (2, 12), (2, 0, 0)),
        (lambda x: S.sum(x, axis=1), (0, 0, 0), (2, 3), (2, 0, 3)),
        (lambda x: S.broadcast_add(x, known(5, 1)), (0, 0), (5, 3), (0, 0)),
        (lambda x: S.slice_axis(x, 0, 0, 3), (0, 0), (3, 8), (0, 8)),
    ],
)
def test_sizes_flow_backwards(layer, declared, output, expected):
    net = layer(S.var("x", shape=declared)) + S.var("y", shape=output)
    assert dict(zip(net.list_arguments(), net.infer_shape_partial()[0]))["x"] == expected


def test_a_graph_binds_with_sizes_that_flowed_backwards():
    net = conv(S.var("x", shape=(0, 3, 0, 0))) + known(2, 4, 6, 6)
    assert net.simple_bind(mx.cpu()).arg_dict["x"].shape == (2, 3, 8, 8)


def test_sizes_flow_forwards():
    x = S.var("x", shape=(0, 8))
    for net, expected in [
        (S.slice(x, begin=(None, 2), end=(3, 6)), (0, 4)),
        (S.broadcast_mul(x, known(2, 5, 1)), (2, 5, 8)),
        (S.concat(x, known(3, 2)), (3, 10)),
    ]:
        assert net.infer_shape_partial()[1] == [expected]


def test_parts_that_exceed_their_whole_are_refused():
    with pytest.raises(mx.MXNetError, match="cannot make up 3"):
        (S.concat(known(2, 4), S.var("x")) + S.var("y", shape=(2, 3))).infer_shape()


def test_a_cast_gives_its_dtype_without_that_of_its_input():
    net = S.FullyConnected(S.var("x").astype("float16"), num_hidden=2)
    assert net.infer_type_partial()[0] == [None, np.float16, np.float16]
