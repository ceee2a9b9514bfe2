"""Graph JSON as plain layers with their defaults filled in, for the PyTorch converter."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

Attributes = dict[str, str]
Reading = tuple[str, dict[str, Any]]


class UnsupportedError(Exception):
    """The converter has no equivalent of an operator, or of one of its settings."""


class Layer(NamedTuple):
    kind: str
    options: dict[str, Any]
    inputs: list[str]
    output: str


def flag(attrs: Attributes, name: str, default: bool) -> bool:
    return attrs.get(name, str(default)).lower() in ("true", "1")


def only(attrs: Attributes, name: str, *allowed: str) -> str:
    """The attribute's value, which must be one of `allowed`. The first is its default."""
    value = attrs.get(name, allowed[0])
    if value not in allowed:
        raise UnsupportedError(f"{name}={value}")
    return value


def numbers(attrs: Attributes, name: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"-?\d+", attrs.get(name, ""))]


def pair(attrs: Attributes, name: str, default: int) -> list[int]:
    values = numbers(attrs, name) or [default] * 2
    if len(values) != 2:
        raise UnsupportedError(f"{name}={attrs[name]}")
    return values


def window(attrs: Attributes) -> dict[str, Any]:
    only(attrs, "layout", "None", "NCHW")
    defaults = {"kernel": 1, "stride": 1, "pad": 0, "dilate": 1}
    return {name: pair(attrs, name, default) for name, default in defaults.items()}


def pooling(attrs: Attributes) -> Reading:
    kind, options = only(attrs, "pool_type", "max", "avg"), window(attrs)
    if flag(attrs, "global_pool", False):
        return f"global_{kind}_pool", {}
    if any(2 * pad > size for pad, size in zip(options["pad"], options["kernel"])):
        raise UnsupportedError(f"pad={attrs['pad']}")
    # With padding or averages, the libraries treat a window that hangs over the edge differently.
    may_round_up = ["full"] if kind == "max" and not any(options["pad"]) else []
    options["ceil"] = only(attrs, "pooling_convention", "valid", *may_round_up) == "full"
    options["count_pad"] = attrs.get("count_include_pad", "").lower() not in ("false", "0")
    return f"{kind}_pool", options


def batch_norm(attrs: Attributes) -> Reading:
    only(attrs, "axis", "1")
    return "batch_norm", {
        "eps": float(attrs.get("eps", 1e-3)),
        "momentum": float(attrs.get("momentum", 0.9)),
        "fix_gamma": flag(attrs, "fix_gamma", True),
    }


def lstm(attrs: Attributes) -> Reading:
    only(attrs, "mode", "lstm")
    for name in ("bidirectional", "state_outputs", "use_sequence_length"):
        only(attrs, name, "False", "0")
    for name in ("projection_size", "lstm_state_clip_min", "lstm_state_clip_max"):
        only(attrs, name, "None")
    return "lstm", {"layers": int(attrs["num_layers"]), "units": int(attrs["state_size"])}


def bilinear(attrs: Attributes) -> Reading:
    only(attrs, "mode", "size")
    only(attrs, "align_corners", "True", "1")
    for name in ("scale_height", "scale_width"):
        only(attrs, name, "None")
    return "bilinear", {"size": [int(attrs.get(name, 1)) for name in ("height", "width")]}


def read_operator(op: str, attrs: Attributes) -> Reading:
    if op == "Convolution":
        return "convolution", window(attrs) | {"groups": int(attrs.get("num_group", 1))}
    if op == "Pooling":
        return pooling(attrs)
    if op == "BatchNorm":
        return batch_norm(attrs)
    if op == "Activation":
        return only(attrs, "act_type", "relu", "sigmoid", "tanh"), {}
    if op == "LeakyReLU":
        if only(attrs, "act_type", "leaky", "gelu") == "gelu":
            return "gelu", {}
        return "leaky_relu", {"slope": float(attrs.get("slope", 0.25))}
    if op == "clip":
        return "clip", {"low": float(attrs["a_min"]), "high": float(attrs["a_max"])}
    if op == "FullyConnected":
        return "dense" if flag(attrs, "flatten", True) else "linear", {}
    if op == "LayerNorm":
        only(attrs, "axis", "-1")
        return "layer_norm", {"eps": float(attrs.get("eps", 1e-5))}
    if op == "RNN":
        return lstm(attrs)
    if op == "_contrib_BilinearResize2D":
        return bilinear(attrs)
    if op == "UpSampling":
        only(attrs, "num_args", "1")
        return only(attrs, "sample_type", "nearest"), {"scale": int(attrs["scale"])}
    if op == "transpose" and (axes := numbers(attrs, "axes")):
        return "transpose", {"axes": axes}
    if op == "Reshape" and min(shape := numbers(attrs, "shape"), default=-2) >= -1:
        only(attrs, "reverse", "False", "0")
        return "reshape", {"shape": shape}
    if op == "Concat":
        return "concat", {"axis": int(attrs.get("dim", 1))}
    if op in ("softmax", "log_softmax"):
        only(attrs, "temperature", "None")
        only(attrs, "use_length", "False")
        return op, {"axis": int(attrs.get("axis", -1))}
    if op == "Dropout":  # No network that is trained here has it.
        only(attrs, "mode", "training")
        return "identity", {}
    if op in ("relu", "sigmoid", "tanh", "Flatten", "Embedding", "elemwise_add", "broadcast_add"):
        return op.lower().removeprefix("elemwise_"), {}
    raise UnsupportedError


def attention_chains(nodes: list[Any]) -> dict[int, tuple[int, int]]:
    """For each node that ends a plain self-attention, those of its softmax and of its scores."""
    chains = {}
    for position, node in enumerate(nodes):
        if node["op"] == "_contrib_interleaved_matmul_selfatt_valatt":
            projected, (softmax, *_) = node["inputs"]
            if nodes[softmax]["op"] == "softmax" and not nodes[softmax].get("attrs"):
                scores = nodes[softmax]["inputs"][0][0]
                is_scores = nodes[scores]["op"] == "_contrib_interleaved_matmul_selfatt_qk"
                if is_scores and nodes[scores]["inputs"] == [projected]:
                    chains[position] = softmax, scores
    return chains


def read_layers(path: Path) -> tuple[list[Layer], list[str]]:
    """The layers in order, and the names of the graph's outputs."""
    graph = json.loads(path.read_text(encoding="utf-8"))
    nodes, layers = graph["nodes"], []
    # A chain becomes one layer, so that a peer can use its fused attention.
    chains = attention_chains(nodes)
    merged = {position for chain in chains.values() for position in chain}

    def value(position: int, output: int = 0, *_: int) -> str:
        node = nodes[position]
        if output or position in merged:
            raise UnsupportedError(f"output {output} of {node['op']}")
        # Operators need not have distinct names.
        return str(node["name"]) if node["op"] == "null" else f"{node['name']}:{position}"

    for position, node in enumerate(nodes):
        if position in chains:
            heads, projected = int(node["attrs"]["heads"]), value(*node["inputs"][0])
            layers.append(Layer("attention", {"heads": heads}, [projected], value(position)))
        elif node["op"] != "null" and position not in merged:
            try:
                kind, options = read_operator(node["op"], node.get("attrs", {}))
            except UnsupportedError as setting:
                raise UnsupportedError(f"{node['op']} {setting}".strip()) from None
            inputs = [value(*entry) for entry in node["inputs"]]
            layers.append(Layer(kind, options, inputs, value(position)))
    return layers, [value(*entry) for entry in graph["heads"]]
