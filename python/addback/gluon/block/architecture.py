"""`PREFIX-model.json`: the tree of a block's children, with the graphs that they have traced."""

from __future__ import annotations

import json
import os
from collections import OrderedDict
from collections.abc import Iterator
from itertools import count
from typing import Any

from addback.core.errors import MXNetError
from addback.core.files import FilePath, atomic_write, reading
from addback.executor.symbol.creation import load_json


def save(network: Any, prefix: FilePath) -> None:
    with atomic_write(f"{os.fsdecode(prefix)}-model.json") as file:
        file.write(json.dumps(_described(network, count())).encode())
        network.save_parameters(f"{os.fsdecode(prefix)}-model.params")


def _described(block: Any, numbers: Iterator[int]) -> dict[str, Any]:
    key, entry = _key(block, numbers), {"orig_name": block.name}
    if hasattr(block, "_cached_graph"):
        # An eager block has a graph too, if it has inferred its shapes.
        entry["hybridized"] = bool(block._cached_graph) and block._runs_as_graph()
        if entry["hybridized"]:
            inputs, outputs = block._cached_graph
            entry |= {"in_format": block._in_format, "out_format": block._out_format}
            entry["inputs"] = [x.tojson() for x in inputs]
            entry["symbol"] = outputs.tojson(remove_amp_cast=False)
    entry["children"] = {child.name: name for name, child in block._children.items()}
    for child in block._children.values():
        entry |= _described(child, numbers)
    return {key: entry}


def load(network: Any, prefix: FilePath) -> None:
    with reading(f"{os.fsdecode(prefix)}-model.json") as file:
        try:
            found = list(_matched(network, json.load(file), count()))
            traced = [
                (x, [*map(load_json, e["inputs"])], load_json(e["symbol"]), e)
                for x, e in found
                if e.get("hybridized")
            ]
            names = [(block, entry["orig_name"]) for block, entry in found]
            keyed = [(block, block._children, _saved_children(block, e)) for block, e in found]
        except (ValueError, TypeError, LookupError, AttributeError) as error:
            raise MXNetError(f"does not describe this block: {error!r}") from None
    for block, _, saved in keyed:
        block._children = saved
    try:
        network.load_parameters(f"{os.fsdecode(prefix)}-model.params")
    except BaseException:
        for block, own, _ in keyed:
            block._children = own
        raise
    _rename(network, names)
    for block, inputs, outputs, entry in traced:
        block._clear_cached_op()
        block._cached_graph, block._active = (inputs, outputs), True
        block._in_format, block._out_format = entry["in_format"], entry["out_format"]


def _matched(block: Any, parent: Any, numbers: Iterator[int]) -> Iterator[tuple[Any, Any]]:
    entry = parent[_key(block, numbers)]
    yield block, entry
    for child in block._children.values():
        yield from _matched(child, entry, numbers)


def _saved_children(block: Any, entry: Any) -> Any:
    """Under the keys that the saved parameters' paths have, which a block may take from names."""
    keys = entry["children"].values()
    if len(keys) != len(block._children):  # children of one name share an entry
        return block._children
    return OrderedDict(zip(keys, block._children.values()))


def _rename(network: Any, names: list[tuple[Any, str]]) -> None:
    """The saved graphs know the parameters by the names that they had then."""
    renamed: dict[Any, str] = {}
    for block, name in names:
        for parameter in block.params.values():
            if parameter.name.startswith(block.name):
                renamed.setdefault(parameter, name + parameter.name.removeprefix(block.name))
    for parameter, name in renamed.items():
        parameter.name, parameter._var = name, None
    for block, name in names:
        block._scope.prefix = block._prefix = name + block.prefix.removeprefix(block.name)
        block._name = name
        block.params._params = {parameter.name: parameter for parameter in block.params.values()}
    network.apply(lambda block: getattr(block, "_clear_cached_op", bool)())


def _key(block: Any, numbers: Iterator[int]) -> str:
    return f"{type(block).__name__.lower()}{next(numbers)}"
