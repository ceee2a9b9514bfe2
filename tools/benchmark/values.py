"""Made-up inputs and parameters that keep a graph's numbers finite and its indices in range."""

from __future__ import annotations

import json
import math
from typing import Any

import numpy as np

from addback.symbol import Symbol
from tools.benchmark.job import Array, BenchmarkError, Job

# The positions of operators' inputs that cannot take just any number.
SPECIAL_INPUTS = {
    "index": {
        "Embedding": [0],
        "one_hot": [0],
        "take": [1],
        "batch_take": [1],
        "pick": [1],
        "gather_nd": [1],
        "scatter_nd": [1],
        "SoftmaxOutput": [1],
        "softmax_cross_entropy": [1],
    },
    "length": {"SequenceLast": [1], "SequenceMask": [1], "SequenceReverse": [1]},
    "recurrent": {"RNN": [1]},
    "scale": {"BatchNorm": [1, 4], "LayerNorm": [1], "InstanceNorm": [1], "GroupNorm": [1]},
}
MAKES_INDICES = {"argmax", "argmin", "argsort", "topk"}


def variables_behind(nodes: list[Any], start: int) -> set[str]:
    """The variables that a node is computed from. Indices found by a search are in range anyway."""
    reached, names = {start}, set()
    for position in range(start, -1, -1):
        node = nodes[position]
        if position in reached and node["op"] not in MAKES_INDICES:
            reached.update(entry[0] for entry in node["inputs"])
            if node["op"] == "null":
                names.add(node["name"])
    return names


def roles(nodes: list[Any]) -> dict[str, str]:
    found = {}
    for role, operators in SPECIAL_INPUTS.items():
        for node in nodes:
            for position, entry in enumerate(node["inputs"]):
                if position in operators.get(node["op"], ()):
                    found.update(dict.fromkeys(variables_behind(nodes, entry[0]), role))
    return found


def table_sizes(nodes: list[Any]) -> dict[str, int]:
    """For each variable that only indexes Embeddings, the rows of the shortest of them."""
    sizes: dict[int, float] = {}
    for node in nodes:
        for position, entry in enumerate(node["inputs"]):
            is_index = node["op"] == "Embedding" and position == 0
            rows = int(node["attrs"]["input_dim"]) if is_index else 0
            sizes[entry[0]] = min(sizes.get(entry[0], math.inf), rows)
    return {nodes[i]["name"]: int(n) for i, n in sizes.items() if n and nodes[i]["op"] == "null"}


def made_up(role: str, shape: tuple[int, ...], random: np.random.Generator) -> Array:
    if role in ("index", "length"):
        return np.full(shape, role == "length", np.float32)
    if role == "scale":
        return random.uniform(0.6, 1, shape).astype(np.float32)
    noise = random.standard_normal(shape, np.float32)
    if role == "recurrent":  # larger weights would let rounding grow from step to step
        return noise / 32
    if role == "input":
        return noise
    return noise * (math.sqrt(2 / math.prod(shape[1:])) if len(shape) > 1 else 0.1)


def write_job(job: Job, symbol: Symbol, inputs: dict[str, tuple[int, ...]]) -> None:
    """Save the graph, `inputs`, `parameters`, `states` and, for training, the `heads` gradients."""
    arguments, outputs, states = symbol.infer_shape(**inputs)
    if arguments is None or outputs is None or states is None:
        raise BenchmarkError(f"the shapes {inputs} do not determine the others: add a --shape")
    graph, random = symbol.tojson(), np.random.default_rng(0)
    job.graph.write_text(graph, encoding="utf-8")
    nodes = json.loads(graph)["nodes"]
    role, rows = dict.fromkeys(inputs, "input") | roles(nodes), table_sizes(nodes)

    def value(name: str, shape: tuple[int, ...]) -> Array:
        if name in rows:
            return random.integers(rows[name], size=shape).astype(np.float32)
        return made_up(role.get(name, "weight"), shape, random)

    groups: dict[str, dict[str, Any]] = {
        "inputs": inputs,
        "parameters": {k: v for k, v in zip(symbol.list_arguments(), arguments) if k not in inputs},
        "states": dict(zip(symbol.list_auxiliary_states(), states)),
    }
    for group, shapes in groups.items():
        job.save(group, {name: value(name, shape) for name, shape in shapes.items()})
    if job.trains:
        heads: dict[str, Any] = dict(zip(symbol.list_outputs(), outputs))
        job.save("heads", {k: made_up("input", v, random) / math.prod(v) for k, v in heads.items()})
