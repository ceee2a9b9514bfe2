"""A job's graph and parameters as an ONNX file."""

from __future__ import annotations

from typing import Any

import numpy as np
import onnx

from tools.benchmark.job import Array, Job
from tools.benchmark.layers import Layer, read_layers
from tools.benchmark.recurrent import lstm_layers

OPSET = 17
# For the layers that are one node: the operator, and the option behind each of its attributes.
WINDOW = {"kernel_shape": "kernel", "strides": "stride", "pads": "pad"}
OPERATORS: dict[str, tuple[str, dict[str, str]]] = {
    "add": ("Add", {}),
    "avg_pool": ("AveragePool", WINDOW | {"count_include_pad": "count_pad"}),
    "batch_norm": ("BatchNormalization", {"epsilon": "eps"}),
    "broadcast_add": ("Add", {}),
    "concat": ("Concat", {"axis": "axis"}),
    "convolution": ("Conv", WINDOW | {"dilations": "dilate", "group": "groups"}),
    "flatten": ("Flatten", {}),
    "global_avg_pool": ("GlobalAveragePool", {}),
    "global_max_pool": ("GlobalMaxPool", {}),
    "identity": ("Identity", {}),
    "layer_norm": ("LayerNormalization", {"epsilon": "eps"}),
    "leaky_relu": ("LeakyRelu", {"alpha": "slope"}),
    "log_softmax": ("LogSoftmax", {"axis": "axis"}),
    "max_pool": ("MaxPool", WINDOW | {"ceil_mode": "ceil"}),
    "relu": ("Relu", {}),
    "sigmoid": ("Sigmoid", {}),
    "softmax": ("Softmax", {"axis": "axis"}),
    "tanh": ("Tanh", {}),
    "transpose": ("Transpose", {"perm": "axes"}),
}


class Nodes:
    """Collects nodes, and the constants that they read."""

    def __init__(self, constants: dict[str, Array]) -> None:
        self.constants = constants
        self.made: list[Any] = []

    def __call__(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        """Add a node, and return the name of its output. An input is a name or a constant."""
        output, names = f"node:{len(self.made)}", []
        for position, given in enumerate(inputs):
            names.append(given if isinstance(given, str) else f"{output}:{position}")
            if not isinstance(given, str):
                self.constants[names[-1]] = given
        self.made.append(onnx.helper.make_node(operator, names, [output], **attributes))
        return output


def floats(values: Any) -> Array:
    return np.array(values, np.float32)


def integers(values: Any) -> Array:
    return np.array(values, np.int64)


def attention(node: Nodes, projected: str, heads: int) -> str:
    parts = node("Reshape", projected, integers([0, 0, heads, 3, -1]))
    queries, keys, values = (node("Gather", parts, integers(i), axis=3) for i in range(3))
    width = node("Cast", node("Shape", queries, start=3), to=onnx.TensorProto.FLOAT)
    queries, values = (node("Transpose", x, perm=[1, 2, 0, 3]) for x in (queries, values))
    scores = node("MatMul", queries, node("Transpose", keys, perm=[1, 2, 3, 0]))
    context = node("MatMul", node("Softmax", node("Div", scores, node("Sqrt", width))), values)
    return node("Reshape", node("Transpose", context, perm=[2, 0, 1, 3]), integers([0, 0, -1]))


def lstm(node: Nodes, x: str, flat: str, *states: str, layers: int, units: int) -> str:
    def split(vector: Array, sizes: list[int]) -> list[Array]:
        return np.split(vector, np.cumsum(sizes)[:-1])

    for number, parts in enumerate(lstm_layers(node.constants[flat], layers, units, split)):
        # ONNX has the output gate second, and an axis for the directions.
        gates = [
            np.concatenate([np.split(part, 4)[i] for i in (0, 3, 1, 2)])[None] for part in parts
        ]
        first = [node("Gather", state, integers([number])) for state in states]
        x = node("LSTM", x, *gates[:2], np.hstack(gates[2:]), "", *first, hidden_size=units)
        x = node("Squeeze", x, integers([1]))
    return x


def convert(layer: Layer, node: Nodes) -> str:
    """Add the layer's nodes, and return the name of the last one's output."""
    kind, options, (x, *others) = layer.kind, layer.options, layer.inputs
    if kind == "attention":
        return attention(node, x, **options)
    if kind == "lstm":
        return lstm(node, x, *others, **options)
    if kind == "batch_norm" and options["fix_gamma"]:
        ones = np.ones_like(node.constants[others[0]])
        return node("BatchNormalization", x, ones, *others[1:], epsilon=options["eps"])
    if kind == "bilinear":
        sizes = node("Concat", node("Shape", x, end=2), integers(options["size"]), axis=0)
        corners = {"coordinate_transformation_mode": "align_corners"}
        return node("Resize", x, "", "", sizes, mode="linear", **corners)
    if kind == "nearest":
        rounding = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
        return node("Resize", x, "", floats([1, 1, *[options["scale"]] * 2]), **rounding)
    if kind == "clip":
        return node("Clip", x, floats(options["low"]), floats(options["high"]))
    if kind == "dense":
        return node("Gemm", node("Flatten", x), *others, transB=1)
    if kind == "linear":
        product = node("MatMul", x, node.constants[others[0]].T)
        return node("Add", product, others[1]) if others[1:] else product
    if kind == "embedding":
        return node("Gather", others[0], node("Cast", x, to=onnx.TensorProto.INT64))
    if kind == "gelu":  # in the form that the runtimes recognize
        gate = node("Add", node("Erf", node("Div", x, floats(2**0.5))), floats(1))
        return node("Mul", node("Mul", x, gate), floats(0.5))
    if kind == "reshape":
        return node("Reshape", x, integers(options["shape"]))
    operator, sources = OPERATORS[kind]
    attributes = {name: options[option] for name, option in sources.items()}
    if "pads" in attributes:
        attributes["pads"] = [*attributes["pads"], *attributes["pads"]]
    return node(operator, x, *others, **attributes)


def export(job: Job) -> None:
    layers, outputs = read_layers(job.graph)
    constants = dict([*job.load("parameters"), *job.load("states")])
    nodes = Nodes(constants)
    for layer in layers:
        convert(layer, nodes)
        nodes.made[-1].output[0] = layer.output
    read = {name for node in nodes.made for name in node.input}

    def declare(name: str, shape: tuple[int, ...] | None = None) -> Any:
        return onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)

    graph = onnx.helper.make_graph(
        nodes.made,
        name="benchmark",
        inputs=[declare(name, value.shape) for name, value in job.load("inputs")],
        outputs=[declare(name) for name in outputs],
        initializer=[onnx.numpy_helper.from_array(constants[k], k) for k in constants if k in read],
    )
    # The oldest file format that has this opset, since runtimes lag behind the onnx package.
    opsets = [onnx.helper.make_opsetid("", OPSET)]
    onnx.save(onnx.helper.make_model_gen_version(graph, opset_imports=opsets), job.onnx)
