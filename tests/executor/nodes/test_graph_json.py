import json

import numpy as np
import pytest

import addback as mx

S = mx.sym


def network():
    x = S.Convolution(S.var("données"), kernel=[3, 3], num_filter=4.0, name="conv")
    return S.Activation(S.BatchNorm(x, name="bn"), act_type="relu", name="act")


def edited(node, /, **changes):
    graph = json.loads(network().tojson())
    target = next((n for n in graph["nodes"] if n["name"] == node), graph)
    target.update(changes)
    return json.dumps(graph)


def test_a_saved_graph_loads_the_same_with_or_without_a_byte_order_mark(tmp_path):
    path, net = tmp_path / "net.json", network()
    net.save(path)
    assert S.load(path).tojson() == net.tojson()
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes())
    assert S.load(path).tojson() == S.load_json("\ufeff" + net.tojson()).tojson() == net.tojson()


def test_text_is_spelled_as_mxnet_reads_it():
    assert "données" in network().tojson()
    assert network().attr_dict()["conv"] == {"kernel": "(3, 3)", "num_filter": "4"}
    assert json.loads(S.flatten(S.var("x")).tojson())["nodes"][1]["op"] == "Flatten"


def test_the_oldest_format_gains_states_and_keeps_its_meaning():
    nodes = [{"op": "null", "name": name, "param": {}, "inputs": []} for name in ("x", "g", "b")]
    inputs = [[0, 0], [1, 0], [2, 0]]
    nodes += [
        {"op": "BatchNorm", "name": "bn", "attr": {"gamma_lr_mult": "2"}, "inputs": inputs},
        {"op": "argmax", "name": "top", "param": {"axis": "-1"}, "inputs": [[3, 0]]},
    ]
    net = S.load_json(json.dumps({"nodes": nodes, "heads": [[4, 0]]}))
    assert net.list_auxiliary_states() == ["bn_moving_mean", "bn_moving_var"]
    assert net.attr_dict()["g"]["__lr_mult__"] == "2"
    assert net.infer_shape(x=(2, 3))[1] == [(1,)]


def without_initializers(version):
    x = S.LeakyReLU(S.var("data"), act_type="prelu", name="act")
    x = S.LeakyReLU(x, S.var("own_gamma", init=mx.init.Constant(3)), act_type="prelu")
    x = S.UpSampling(x, scale=2, sample_type="bilinear", num_filter=1, num_args=2, name="up")
    graph = json.loads(S.BatchNorm(x, S.var("g_gamma"), moving_var=S.var("spread")).tojson())
    for node in graph["nodes"]:
        if node["name"] != "own_gamma":
            node.get("attrs", {}).pop("__init__", None)
    graph["attrs"] = {"mxnet_version": ["int", version]} if version else {}
    return S.load_json(json.dumps(graph))


@pytest.mark.parametrize("version", [None, 903])
def test_a_graph_from_before_initializers_were_stored_gets_them(version):
    module = mx.mod.Module(without_initializers(version), label_names=None)
    module.bind([("data", (2, 1, 3, 3))])
    module.init_params()
    args, aux = module.get_params()
    assert (args["act_gamma"].item(), args["own_gamma"].item()) == (0.25, 3)
    assert aux["spread"].item() == 1
    ramp = np.array([1, 3, 3, 1]) / 4
    np.testing.assert_array_equal(args["up_weight"][0, 0].asnumpy(), np.outer(ramp, ramp))


def test_a_later_graph_has_only_the_initializers_that_it_stores():
    attrs = without_initializers(904).attr_dict()
    assert [name for name in attrs if "__init__" in attrs[name]] == ["own_gamma"]


DAMAGED = {
    "not valid JSON": lambda: network().tojson()[:100],
    "nested too deeply": lambda: "[" * 200_000,
    "LFS": lambda: "version https://git-lfs.github.com/spec/v1\n",
    "expected an object": lambda: "[]",
    "nodes is missing": lambda: "{}",
    "no outputs": lambda: edited(None, heads=[]),
    "heads: refers to node -1": lambda: edited(None, heads=[[-1, 0]]),
    "mxnet_version": lambda: edited(None, attrs={"mxnet_version": 3}),
    "'act': unknown operator 'Swirl'": lambda: edited("act", op="Swirl"),
    "'act': unknown attribute 'typo'": lambda: edited("act", attrs={"typo": "1"}),
    "'act': attribute 'act_type' is 1": lambda: edited("act", attrs={"act_type": 1}),
    "'act': refers to node 9.*cycle": lambda: edited("act", inputs=[[9, 0, 0]]),
    "'act': refers to output 1": lambda: edited("act", inputs=[[8, 1, 0]]),
    "'act': .* is not of the form": lambda: edited("act", inputs=[["8", 0]]),
    "'bn': takes 5 inputs": lambda: edited("bn", inputs=[[3, 0], [4, 0], [5, 0]]),
    "num_args is": lambda: edited("act", op="add_n", attrs={"num_args": str(10**12)}),
    "'bn_beta': __shape__": lambda: edited("bn_beta", attrs={"__shape__": "(a,)"}),
    "'bn_beta': __dtype__": lambda: edited("bn_beta", attrs={"__dtype__": "99"}),
}


@pytest.mark.parametrize("cause", DAMAGED)
def test_a_damaged_graph_is_refused_with_file_and_cause(cause, tmp_path):
    (tmp_path / "bad.json").write_text(DAMAGED[cause](), encoding="utf-8")
    with pytest.raises(mx.MXNetError, match=f"bad.json: .*{cause}"):
        S.load(tmp_path / "bad.json")


def test_a_checkpoint_is_replaced_whole_or_not_at_all(tmp_path):
    prefix, net = tmp_path / "run", network()
    mx.model.save_checkpoint(prefix, 3, net, {"w": mx.nd.ones(2)}, {"m": mx.nd.zeros(1)})
    with pytest.raises(mx.MXNetError, match="takes NDArrays"):
        mx.model.save_checkpoint(prefix, 3, S.var("other"), {"w": "no array"}, {})
    assert sorted(p.name for p in tmp_path.iterdir()) == ["run-0003.params", "run-symbol.json"]
    loaded, args, aux = mx.model.load_checkpoint(prefix, 3)
    assert (loaded.tojson(), list(args), list(aux)) == (net.tojson(), ["w"], ["m"])
    np.testing.assert_array_equal(args["w"].asnumpy(), [1, 1])
