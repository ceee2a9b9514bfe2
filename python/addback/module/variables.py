"""The shape and dtype of each variable of a network, from its parameters and a batch's inputs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from addback.core.spec import Spec
from addback.core.types import DType, Shape, as_dtype
from addback.executor.blueprint import Blueprint
from addback.executor.nodes.attributes import declared_dtype
from addback.executor.nodes.inference import given_shapes, infer_shapes, is_known, variable_specs
from addback.executor.nodes.node import Entry
from addback.io import DataDesc
from addback.module.network import Network
from addback.ndarray.array import NDArray


def network_specs(
    network: Network,
    blueprint: Blueprint,
    parameters: Mapping[str, NDArray],
    inputs: Sequence[DataDesc],
    before: Mapping[str, NDArray],  # the arguments for the previous batch
) -> dict[str, Spec]:
    inputs = [desc for desc in inputs if desc.name in blueprint.arguments]
    shapes = {name: x.shape for name, x in parameters.items()}
    shapes |= given_shapes({desc.name: desc.shape for desc in inputs})
    shapes |= _carried_shapes(network, blueprint, shapes, before)
    stated = {name: x._spec.dtype for name, x in parameters.items()}
    stated |= {x.name: as_dtype(x.dtype) for x in inputs if x._stated_dtype is not None}
    names = tuple(desc.name for desc in inputs)
    key = "specs", tuple(shapes.items()), tuple(stated.items()), names
    return blueprint.cached(key, lambda: _inferred(blueprint, shapes, stated, names))


def _inferred(
    blueprint: Blueprint,
    given: Mapping[str, Shape],
    stated: Mapping[str, DType],
    inputs: Sequence[str],
) -> dict[str, Spec]:
    variables = [node for node in blueprint.nodes if node.op is None]
    declared = {node.name for node in variables if declared_dtype(node) is not None}
    defaults = {name: as_dtype(None) for name in inputs if name not in declared}
    return variable_specs(blueprint.nodes, given, {**defaults, **stated}, {})


def _carried_shapes(
    network: Network,
    blueprint: Blueprint,
    given: Mapping[str, Shape],
    before: Mapping[str, NDArray],
) -> dict[str, Shape]:
    """A label or state that nothing decides is as it was, but for the new batch size."""
    unfed = {*network.label_arguments, *network.state_names} & before.keys() - given.keys()
    if not unfed or not network.data_names or (data := network.data_names[0]) not in before:
        return {}

    def undecided() -> list[str]:
        found = infer_shapes(blueprint.nodes, given, partial=True)
        variables = (node for node in blueprint.nodes if node.op is None)
        return [node.name for node in variables if not is_known(found.get(Entry(node)))]

    open_names = blueprint.cached(("undecided", tuple(given.items())), undecided)
    old = {name: before[name].shape for name in open_names if name in unfed}
    old_batch = before[data].shape[:1]
    return {n: given[data][:1] + s[1:] if s[:1] == old_batch else s for n, s in old.items()}
