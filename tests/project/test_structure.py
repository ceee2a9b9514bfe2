"""The folders import only downwards, and no files or folders import each other, lazily or not."""

import ast
import graphlib
import os
from collections import defaultdict
from itertools import accumulate
from pathlib import Path

SOURCE = Path(__file__).parents[2] / "python"
FLOORS = ["addback.core", "addback.ops", "addback.ndarray", "addback.executor", "addback"]


def modules():
    for folder, _, names in os.walk(SOURCE / "addback", followlinks=True):
        for path in (Path(folder, name) for name in names if name.endswith(".py")):
            name = ".".join(path.relative_to(SOURCE).with_suffix("").parts)
            yield name.removesuffix(".__init__"), path


def imports():
    paths = dict(modules())
    graph = {name: set() for name in paths}
    for name, path in paths.items():
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                graph[name] |= {alias.name for alias in node.names} & paths.keys()
            elif isinstance(node, ast.ImportFrom) and node.module in paths:
                members = (f"{node.module}.{alias.name}" for alias in node.names)
                graph[name] |= {member if member in paths else node.module for member in members}
    return graph


def floor(name):
    return next(i for i, prefix in enumerate(FLOORS) if f"{name}.".startswith(f"{prefix}."))


def test_folders_import_only_downwards():
    graph = imports()
    assert "addback.core.spec" in graph["addback.ops.lowering.commit"]
    assert [(a, b) for a in graph for b in graph[a] if floor(b) > floor(a)] == []


def test_no_files_import_each_other():
    graph = imports()
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(graph)


def test_nothing_inside_a_folder_imports_in_a_circle():
    """A subfolder counts as one, so two of them may not import from each other."""
    graph = defaultdict(set)
    for name, targets in imports().items():
        for target in targets:
            pairs = zip(*(accumulate(x.split("."), "{}.{}".format) for x in (name, target)))
            if parting := next((pair for pair in pairs if pair[0] != pair[1]), None):
                graph[parting[0]].add(parting[1])
    assert "addback.executor.nodes" in graph["addback.executor.compiler"]
    graphlib.TopologicalSorter(graph).prepare()
