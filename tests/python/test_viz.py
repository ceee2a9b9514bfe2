import sys

import pytest
from support.quantized import IMAGE, network

import addback as mx

SHAPE = {"data": (1, 3, 8, 8)}


@pytest.fixture
def net():
    x = mx.sym.Convolution(mx.sym.var("data"), kernel=(3, 3), num_filter=4, name="conv")
    x = mx.sym.BatchNorm(x, name="norm")
    x = mx.sym.elemwise_add(mx.sym.relu(x, name="relu"), x, name="sum")
    return mx.sym.SoftmaxOutput(mx.sym.FullyConnected(x, num_hidden=5, name="fc"), name="p")


def summary(capsys, *args, **kwargs):
    mx.viz.print_summary(*args, **kwargs)
    return [line.split() for line in capsys.readouterr().out.splitlines() if line[0] not in "_="]


def test_the_summary_has_shapes_counts_and_previous_layers(capsys, net):
    assert summary(capsys, net, SHAPE)[1:] == [
        ["data(null)", "3x8x8", "0"],
        ["conv(Convolution)", "4x6x6", "112", "data"],
        ["norm(BatchNorm)", "4x6x6", "8", "conv"],
        ["relu(relu)", "4x6x6", "0", "norm"],
        ["sum(elemwise_add)", "4x6x6", "0", "relu"],
        ["norm"],
        ["fc(FullyConnected)", "5", "725", "sum"],
        ["p(SoftmaxOutput)", "5", "0", "fc"],
        ["Total", "params:", "845"],
    ]


def test_counts_that_need_shapes_are_not_guessed(capsys, net):
    assert summary(capsys, net)[-1][-1] == "?"


def test_a_shared_parameter_counts_once(capsys):
    x, w = mx.sym.var("data"), mx.sym.var("w")
    for _ in range(2):
        x = mx.sym.FullyConnected(x, w, num_hidden=3, no_bias=True)
    assert summary(capsys, x, {"data": (1, 3)})[-1][-1] == "9"


def test_the_plot_has_layers_and_typed_edges(net):
    source = mx.viz.plot_network(net, shape=SHAPE, dtype={"data": "float32"}).source
    assert source.count("->") == 8 and source.count("4x6x6 float32") == 5
    assert "conv_weight" not in source
    full = mx.viz.plot_network(net, hide_weights=False, node_attrs={"shape": "egg"}).source
    assert "conv_weight" in full and full.count("shape=egg") == len(net.get_internals())


def test_names_in_a_plot_stay_text():
    net = mx.sym.relu(mx.sym.var("<b>x</b>"), name='a:b"\\N')
    source = mx.viz.plot_network(net).source
    assert 'label="<b>x</b>"' in source and r'label="a:b\"\\N\nrelu"' in source
    assert "0 -> 1" in source


def test_what_is_missing_or_wrong_is_named(net, monkeypatch):
    with pytest.raises(mx.MXNetError, match="expected a Symbol"):
        mx.viz.print_summary("net")
    with pytest.raises(mx.MXNetError, match="'image'"):
        mx.viz.print_summary(net, {"image": (1, 3, 8, 8)})
    monkeypatch.setitem(sys.modules, "graphviz", None)
    with pytest.raises(mx.MXNetError, match="pip install graphviz"):
        mx.viz.plot_network(net)


def test_codes_and_their_range_are_one_edge():
    source = mx.viz.plot_network(network(), shape={"data": IMAGE}).source
    assert source.count("->") == 9 and "quantize_min" not in source
