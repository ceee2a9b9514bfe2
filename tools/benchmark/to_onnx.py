"""A job's graph and parameters as an ONNX file."""

from __future__ import annotations

from typing import Any

import numpy as np
import onnx

from tools.benchmark.job import Array, Job
from tools.benchmark.layers import Layer, read_layers

OPSET = 17
# For each kind of layer: the ONNX operator, and the option behind each of its attributes.
WINDOW = {"kernel_shape": "kernel", "strides": "stride", "pads": "pad"}
OPERATORS: dict[str, tuple[str, dict[str, str]]] = {
    "add": ("Add", {}),
    "avg_pool": ("AveragePool", WINDOW | {"count_include_pad": "count_pad"}),
    "batch_norm": ("BatchNormalization", {"epsilon": "eps"}),
    "clip": ("Clip", {}),
    "concat": ("Concat", {"axis": "axis"}),
    "convolution": ("Conv", WINDOW | {"dilations": "dilate", "group": "groups"}),
    "dense": ("Gemm", {}),
    "flatten": ("Flatten", {}),
    "global_avg_pool": ("GlobalAveragePool", {}),
    "global_max_pool": ("GlobalMaxPool", {}),
    "identity": ("Identity", {}),
    "leaky_relu": ("LeakyRelu", {"alpha": "slope"}),
    "max_pool": ("MaxPool", WINDOW | {"ceil_mode": "ceil"}),
    "relu": ("Relu", {}),
    "sigmoid": ("Sigmoid", {}),
    "softmax": ("Softmax", {"axis": "axis"}),
    "tanh": ("Tanh", {}),
}


def convert(layer: Layer, constants: dict[str, Array]) -> list[Any]:
    """The layer's nodes. Any further constants that they read are added to `constants`."""
    operator, sources = OPERATORS[layer.kind]
    attributes = {name: layer.options[option] for name, option in sources.items()}
    inputs, before = list(layer.inputs), []
    if "pads" in attributes:
        attributes["pads"] = [*attributes["pads"], *attributes["pads"]]
    if layer.kind == "clip":
        for bound in ("low", "high"):
            inputs.append(f"{layer.output}:{bound}")
            constants[inputs[-1]] = np.array(layer.options[bound], np.float32)
    elif layer.kind == "batch_norm" and layer.options["fix_gamma"]:
        inputs[1] = f"{layer.output}:ones"
        constants[inputs[1]] = np.ones_like(constants[layer.inputs[1]])
    elif layer.kind == "dense":
        inputs[0], attributes["transB"] = f"{layer.output}:rows", 1
        before = convert(Layer("flatten", {}, layer.inputs[:1], inputs[0]), constants)
    return [*before, onnx.helper.make_node(operator, inputs, [layer.output], **attributes)]


def export(job: Job) -> None:
    layers, outputs = read_layers(job.graph)
    constants = dict([*job.load("parameters"), *job.load("states")])
    nodes = [node for layer in layers for node in convert(layer, constants)]
    read = {name for node in nodes for name in node.input}

    def declare(name: str, shape: tuple[int, ...] | None = None) -> Any:
        return onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)

    graph = onnx.helper.make_graph(
        nodes,
        name="benchmark",
        inputs=[declare(name, value.shape) for name, value in job.load("inputs")],
        outputs=[declare(name) for name in outputs],
        initializer=[onnx.numpy_helper.from_array(constants[k], k) for k in constants if k in read],
    )
    # The oldest file format that has this opset, since runtimes lag behind the onnx package.
    opsets = [onnx.helper.make_opsetid("", OPSET)]
    onnx.save(onnx.helper.make_model_gen_version(graph, opset_imports=opsets), job.onnx)
