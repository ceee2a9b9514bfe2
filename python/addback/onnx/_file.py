"""Writing the nodes as an ONNX file."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from addback.core.errors import MXNetError
from addback.core.extras import require
from addback.core.files import FilePath, atomic_write
from addback.onnx._builder import Builder, Node, Tensor

OPSET = 17
MAX_BYTES = 2**31 - 2**24  # protobuf's limit, less room for the nodes


def write(
    path: FilePath,
    g: Builder,
    outputs: Mapping[str, Tensor],
    dynamic: Mapping[str, Collection[int]],
    infers_shapes: bool,
) -> None:
    onnx = require("onnx", "onnx")
    helper = onnx.helper
    renames = [Node("Identity", [y.name], [n], {}) for n, y in outputs.items() if n != y.name]
    nodes, read = _needed([*g.nodes, *renames], outputs)
    constants = {name: value for name, value in g.constants.items() if name in read}
    if (size := sum(value.nbytes for value in constants.values())) > MAX_BYTES:
        raise MXNetError(f"the parameters take {size:,} bytes, but an ONNX file holds only 2 GiB")

    def encoded(value: Any) -> Any:
        return helper.np_dtype_to_tensor_dtype(value) if isinstance(value, np.dtype) else value

    def declared(name: str, x: Tensor, free: Collection[int]) -> Any:
        sizes = [f"{name}_{axis}" if axis in free else n for axis, n in enumerate(x.shapes[0])]
        return helper.make_tensor_value_info(name, encoded(x.dtype), sizes)

    graph = helper.make_graph(
        [
            helper.make_node(*node[:3], **{k: encoded(v) for k, v in node.attributes.items()})
            for node in nodes
        ],
        "addback",
        [declared(x.name, x, dynamic[x.name]) for x in g.inputs],
        [declared(n, y, [i for i in range(y.rank) if y.varies(i)]) for n, y in outputs.items()],
    )
    # The oldest file format that has this opset, since runtimes lag behind the onnx package.
    model = helper.make_model_gen_version(
        graph, opset_imports=[helper.make_opsetid("", OPSET)], producer_name="addback"
    )
    model.graph.initializer.extend(onnx.numpy_helper.from_array(v, n) for n, v in constants.items())
    if infers_shapes:
        model = onnx.shape_inference.infer_shapes(model)
    with atomic_write(path) as file:
        file.write(model.SerializeToString())


def _needed(nodes: Sequence[Node], outputs: Collection[str]) -> tuple[list[Node], set[str]]:
    """The nodes that the outputs depend on, and the names that those read."""
    kept, read = [], set(outputs)
    for node in reversed(nodes):
        if not read.isdisjoint(node.outputs):
            kept.append(node)
            read.update(node.inputs)
    return kept[::-1], read
