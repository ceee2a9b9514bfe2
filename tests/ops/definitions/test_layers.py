"""What the Cases of the layers cannot show: refusals, inference and agreement between forms."""

import numpy as np
import pytest

import addback as mx
from addback.ops.definitions.nn.rnn import RNN, RNNParamConcat

LSTM = {"mode": "lstm", "state_size": 2, "num_layers": 1}
UP = {"kernel": (3,), "stride": (2,), "num_filter": 1}


@pytest.mark.parametrize(
    ("op", "shape", "attrs", "cause"),
    [
        ("Deconvolution", (1, 1, 4), UP | {"adj": (2,)}, "adj"),
        ("Deconvolution", (1, 1, 4), UP | {"target_shape": (10,)}, "target_shape"),
        ("Deconvolution", (1, 1, 1), UP | {"pad": (2,)}, "no output"),
        ("GroupNorm", (1, 3, 2), {"num_groups": 2}, "num_groups"),
        ("LayerNorm", (1, 3), {"axis": 2}, "axis"),
        ("BatchNorm_v1", (1, 3), {"axis": 0}, "axis"),
        ("RNN", (2, 3), LSTM, "time, batch, size"),
        ("RNN", (2, 1, 3), LSTM | {"lstm_state_clip_min": 0}, "lstm_state_clip_min"),
        ("Correlation", (1, 1, 4, 4), {"kernel_size": 2}, "kernel_size"),
        ("log_softmax", (2, 3), {"use_length": True}, "use_length"),
        ("softmin", (2, 3), {"use_length": True}, "use_length"),
        ("SequenceMask", (2, 3, 4), {"axis": 2}, "axis"),
    ],
)
def test_bad_attribute_or_shape_is_refused_by_name(op, shape, attrs, cause):
    with pytest.raises(mx.MXNetError, match=cause):
        getattr(mx.sym, op)(mx.sym.var("data"), **attrs).infer_shape(data=shape)


@pytest.mark.parametrize(
    ("op", "length"), [("SequenceLast", 0), ("SequenceReverse", 3), ("SequenceMask", -1)]
)
def test_length_out_of_range_is_refused(op, length):
    with pytest.raises(mx.MXNetError, match="sequence_length holds"):
        getattr(mx.nd, op)(mx.nd.ones((2, 1)), mx.nd.array([length]), True).asnumpy()


def test_prelu_refuses_gamma_of_another_axis():
    with pytest.raises(mx.MXNetError, match="gamma has shape"):
        mx.nd.LeakyReLU(mx.nd.ones((2, 3, 4)), mx.nd.ones(4), act_type="prelu")


def test_masked_softmax_reads_nothing_beyond_the_length():
    data = mx.nd.array([[1, 1, np.nan], [np.inf, 0, 0]])
    output = mx.nd.softmax(data, mx.nd.array([2, 0]), use_length=True)
    np.testing.assert_array_equal(output.asnumpy(), [[0.5, 0.5, 0], [0, 0, 0]])


def test_rnn_parameters_hold_all_weights_and_then_all_biases():
    op = RNN(mode="gru", state_size=1, num_layers=2, bidirectional=True)
    assert op.parameter_slices(5) == [
        [(0, 15, 54, 57), (18, 33, 60, 63)],
        [(36, 42, 66, 69), (45, 51, 72, 75)],
    ]


def test_both_directions_share_the_unknown_parameters():
    found = RNNParamConcat(num_args=4, dim=0).shapes_from_output((28,), None, (4,), (-1,), (4,))
    assert found == {"arg0": (10,), "arg2": (10,)}


@pytest.mark.parametrize(("request_", "mean"), [("write", 2), ("null", 0)])
def test_batch_norm_with_relu_moves_its_statistics_only_if_it_is_trained(request_, mean):
    norm = mx.sym.contrib.BatchNormWithReLU(mx.sym.var("x"), momentum=0.5, name="norm")
    requests = {"w": "write", "norm_beta": request_}
    exe = (norm * mx.sym.var("w")).simple_bind(mx.cpu(), requests, x=(2, 1), w=(2, 1))
    exe.forward(is_train=True, x=mx.nd.array([[3], [5]]))
    assert exe.aux_dict["norm_moving_mean"].asscalar() == mean
