"""Graph JSON as plain layers with their defaults filled in, for the PyTorch and ONNX converters."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

Attributes = dict[str, str]
Reading = tuple[str, dict[str, Any]]


class UnsupportedError(Exception):
    """The converters have no equivalent of an operator, or of one of its settings."""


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


def pair(attrs: Attributes, name: str, default: int) -> list[int]:
    values = [int(digits) for digits in re.findall(r"\d+", attrs.get(name, ""))] or [default] * 2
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
        only(attrs, "act_type", "leaky")
        return "leaky_relu", {"slope": float(attrs.get("slope", 0.25))}
    if op == "clip":
        return "clip", {"low": float(attrs["a_min"]), "high": float(attrs["a_max"])}
    if op == "FullyConnected":
        only(attrs, "flatten", "True", "true", "1")
        return "dense", {}
    if op == "Concat":
        return "concat", {"axis": int(attrs.get("dim", 1))}
    if op == "softmax":
        only(attrs, "temperature", "None")
        only(attrs, "use_length", "False")
        return "softmax", {"axis": int(attrs.get("axis", -1))}
    if op == "Dropout":  # No network that is trained here has it.
        only(attrs, "mode", "training")
        return "identity", {}
    if op in ("relu", "sigmoid", "tanh", "Flatten", "elemwise_add"):
        return op.lower().removeprefix("elemwise_"), {}
    raise UnsupportedError


def read_layers(path: Path) -> tuple[list[Layer], list[str]]:
    """The layers in order, and the names of the graph's outputs."""
    graph = json.loads(path.read_text(encoding="utf-8"))
    nodes, layers = graph["nodes"], []

    def value(position: int, output: int = 0, *_: int) -> str:
        node = nodes[position]
        if output:
            raise UnsupportedError(f"output {output} of {node['op']}")
        # Operators need not have distinct names.
        return str(node["name"]) if node["op"] == "null" else f"{node['name']}:{position}"

    for position, node in enumerate(nodes):
        if node["op"] != "null":
            try:
                kind, options = read_operator(node["op"], node.get("attrs", {}))
            except UnsupportedError as setting:
                raise UnsupportedError(f"{node['op']} {setting}".strip()) from None
            inputs = [value(*entry) for entry in node["inputs"]]
            layers.append(Layer(kind, options, inputs, value(position)))
    return layers, [value(*entry) for entry in graph["heads"]]
