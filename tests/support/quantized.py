"""Quantized graphs as MXNet saves them. Only a graph file can hold the nodes of its backend."""

import json

import numpy as np

import addback as mx

S = mx.sym
IMAGE = 2, 8, 6, 6


def node_json(op, inner, names, **attrs):
    """One node that holds the graph `inner`, and reads variables of these names."""
    node = {
        "op": op,
        "name": inner.name,
        "attrs": {key: str(value) for key, value in {"quantized": True, **attrs}.items()},
        "inputs": [[i, 0, 0] for i in range(len(names))],
        "subgraphs": [json.loads(inner.tojson())],
    }
    outputs = 1 if attrs.get("enable_float_output") else 3
    nodes = [*({"op": "null", "name": name, "inputs": []} for name in names), node]
    return json.dumps({"nodes": nodes, "heads": [[len(names), i, 0] for i in range(outputs)]})


def gathered(op, inner, coded, **attrs):
    """`inner` as one node. `coded` has the codes and range for each variable that is given so."""
    ranges = {f"{name}_{i}": x[i] for name, x in coded.items() for i in (1, 2)}
    own = sorted(inner.list_inputs(), key=lambda name: name == "sum")
    node = S.load_json(node_json(op, inner, [*own, *ranges], **attrs))
    return node(**{name: x[0] for name, x in coded.items()}, **ranges)


def calibrated(low, high):
    return {"min_calib_range": low, "max_calib_range": high}


def stored(name):
    """A parameter that is stored as codes."""
    return [S.var(f"{name}_quantize{end}") for end in ("", "_min", "_max")]


def convolution(name, **attrs):
    attrs = {"kernel": (3, 3), "pad": (1, 1), "num_filter": IMAGE[1]} | attrs
    return S.Convolution(S.var("x"), name=name, **attrs)


def network():
    """A calibrated residual block on an `IMAGE`, with pooling, a join and a classifier."""
    x = S.contrib.quantize_v2(S.var("data"), "auto", -1, 1, name="down")
    first = S.relu(S.BatchNorm(convolution("a"), fix_gamma=False, name="bn"), name="first")
    x = gathered("_sg_mkldnn_conv", first, {"x": x}, **calibrated(0, 4))
    second = S.relu(convolution("b") + S.var("sum"), name="second")
    y = gathered("_sg_mkldnn_conv", second, {"x": x, "sum": x}, **calibrated(0, 8))
    x = S.contrib.quantized_concat(x[0], y[0], x[1], x[2], y[1], y[2], name="join")
    x = S.contrib.quantized_pooling(*x, kernel=(2, 2), stride=(2, 2), name="pool")
    x = S.contrib.quantized_flatten(*x, name="flat")
    dense = S.FullyConnected(S.var("x"), S.var("w"), S.var("b"), num_hidden=5, name="fc")
    coded = {"x": x, "w": stored("fc_weight"), "b": stored("fc_bias")}
    return gathered("_sg_mkldnn_fully_connected", dense, coded, enable_float_output=True)


def drawn_arrays(symbol, **shapes):
    """An array for each variable. The ranges of stored codes are -0.25 to 0.25."""
    bound, rng = symbol.simple_bind(mx.cpu(), "null", **shapes), np.random.default_rng(0)

    def values(name, x):
        if x.dtype == np.int8:
            return rng.integers(-127, 128, x.shape)
        if name.endswith(("_min", "_max")):
            return [0.25 if name.endswith("max") else -0.25]
        if name.endswith(("gamma", "var")):
            return rng.uniform(0.5, 1.5, x.shape)
        return rng.uniform(-1, 1, x.shape) * (1 if name in shapes else 0.25)

    arrays = bound.arg_dict | bound.aux_dict
    return {name: mx.nd.array(values(name, x), dtype=x.dtype) for name, x in arrays.items()}


def bind(symbol, arrays):
    return symbol.bind(mx.cpu(), arrays, None, "null", arrays)


def save_network(prefix):
    net = network()
    arrays = drawn_arrays(net, data=IMAGE)
    del arrays["data"]
    states = {name: arrays.pop(name) for name in net.list_auxiliary_states()}
    mx.model.save_checkpoint(prefix, 0, net, arrays, states)
