import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

import addback as mx


def block(data, shortcut):
    conv = mx.sym.Convolution(data, kernel=(1, 1), num_filter=2, name="conv")
    return mx.sym.relu(mx.sym.BatchNorm(conv, fix_gamma=False, name="bn") + shortcut)


def gathered(**changes):
    """`block` as one node, whose inputs have other names than the variables inside it."""
    inner = block(mx.sym.var("data"), mx.sym.var("shortcut"))
    names = ["x", *inner.list_inputs()[1:-1], "y"]
    node = {
        "op": "_sg_mkldnn_conv",
        "name": "fused",
        "attrs": {"with_bn": "true", "with_sum": "true", "with_postsum_act": "true"},
        "inputs": [[i, 0, 0] for i in range(len(names))],
        "subgraphs": [json.loads(inner.tojson())],
    }
    nodes = [*({"op": "null", "name": name, "inputs": []} for name in names), node | changes]
    return json.dumps({"nodes": nodes, "heads": [[len(names), 0, 0]]})


def test_a_float_partition_is_the_graph_that_it_holds():
    loaded, plain = mx.sym.load_json(gathered()), block(mx.sym.var("x"), mx.sym.var("y"))
    assert loaded.list_outputs() == ["fused_output"]
    assert loaded.list_auxiliary_states() == plain.list_auxiliary_states()
    random = np.random.default_rng(0)
    bound = plain.simple_bind(mx.cpu(), x=(2, 2, 3, 3))
    arrays = {
        name: mx.nd.array(random.uniform(0.1, 1, x.shape))
        for name, x in (bound.arg_dict | bound.aux_dict).items()
    }
    assert_allclose(loaded.eval(**arrays)[0].asnumpy(), plain.eval(**arrays)[0].asnumpy(), 1e-6)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"attrs": {"quantized": "True"}}, "'fused': takes 12 inputs"),
        ({"inputs": [[0, 0, 0]]}, "has 1 inputs, but its subgraph has 8"),
        ({"subgraphs": []}, "expected one subgraph"),
    ],
)
def test_other_partitions_are_refused(changes, cause):
    with pytest.raises(mx.MXNetError, match=cause):
        mx.sym.load_json(gathered(**changes))


def test_the_backend_keeps_a_graph_and_another_is_refused():
    net = block(mx.sym.var("x"), mx.sym.var("y"))
    assert net.get_backend_symbol("MKLDNN").tojson() == net.tojson()
    assert net.optimize_for("MKLDNN", skip_infer=True).tojson() == net.tojson()
    with pytest.raises(mx.MXNetError, match="TensorRT"):
        net.get_backend_symbol("TensorRT")
