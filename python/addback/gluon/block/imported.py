"""`SymbolBlock`: a block that is made of a symbol, such as an exported model."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

from addback.core.errors import BadAssumption, BadValue
from addback.core.files import FilePath
from addback.core.nesting import flatten, regroup
from addback.core.types import DType, as_dtype
from addback.executor.nodes.attributes import declared_dtype, declared_shape, declared_stype
from addback.executor.nodes.node import topological
from addback.executor.symbol.creation import Group, load, var
from addback.executor.symbol.symbol import Symbol
from addback.gluon.block.hybrid import HybridBlock, _first_tensor
from addback.gluon.block.naming import new_scope
from addback.gluon.parameter import ParameterDict
from addback.ndarray.kinds import of_kind


class SymbolBlock(HybridBlock):
    """Computes `outputs` from the variables `inputs`. Every other variable is a parameter.

    `params` holds parameters to share with another block. It always runs as one graph.
    """

    def __init__(
        self,
        outputs: Symbol | Sequence[Symbol],
        inputs: Symbol | Sequence[Symbol],
        params: ParameterDict | None = None,
    ) -> None:
        super().__init__()
        self._prefix = ""
        self._params = ParameterDict("", new_scope("", params, "").params._shared)
        if isinstance(outputs, list | tuple) and len(outputs) == 1:
            outputs = outputs[0]
        given = list(inputs._each_output()) if isinstance(inputs, Symbol) else inputs
        variables, self._in_format = flatten(given, Symbol, "inputs")
        results, self._out_format = flatten(outputs, Symbol, "outputs")
        graph, names = Group(results), Group(variables).list_outputs()
        if names != Group(variables).list_arguments():
            raise BadAssumption(f"the inputs must be distinct variables, got {names}")
        if names and set(names).isdisjoint(graph.list_arguments()):  # some may be unused
            raise BadValue(f"input {names[0]!r} is not an argument of the graph")
        self._make_parameters(graph, names)
        self._cached_graph = variables, graph

    def _make_parameters(self, graph: Symbol, inputs: Sequence[str]) -> None:
        nodes = {node.name: node for node in topological(graph._heads) if node.op is None}
        if sparse := [name for name, node in nodes.items() if declared_stype(node) != "default"]:
            raise BadAssumption(f"{sparse[0]!r} is sparse; bind such a graph, or use a Module")
        states = graph.list_auxiliary_states()
        demanded = _demanded_dtypes(graph)
        for name in graph.list_arguments() + states:
            if name in inputs or self._params._get_impl(name):
                continue
            dtype = declared_dtype(nodes[name])
            dtype = demanded.get(name) if dtype is None else dtype
            parameter = self._params.get(
                name,
                grad_req="null" if name in states else "write",
                differentiable=name not in states,
                shape=declared_shape(nodes[name]) or None,
                allow_deferred_init=True,
                **({} if dtype is None else {"dtype": dtype.type}),
            )
            parameter._is_dtype_decided = dtype is not None
            parameter._serves_any_context = True
        # MXNet's files have the names without what all of them start with.
        shared = os.path.commonprefix(list(self._params))  # noqa: RUF071 (no paths)
        self._reg_params = {name.removeprefix(shared): x for name, x in self._params.items()}

    @staticmethod
    def imports(
        symbol_file: FilePath,
        input_names: str | Sequence[str],
        param_file: FilePath | None = None,
        ctx: Any = None,
        allow_missing: bool = False,
        ignore_extra: bool = False,
    ) -> SymbolBlock:
        """The block of a `-symbol.json` and a `.params` file."""
        names = [input_names] if isinstance(input_names, str) else input_names
        block = SymbolBlock(load(symbol_file), [var(name) for name in names])
        if param_file is not None:
            block.load_parameters(param_file, ctx, allow_missing, ignore_extra, True, "saved")
        return block

    def save_parameters(self, filename: FilePath, deduplicate: bool = False) -> None:
        """Write the values by their whole names, which is how MXNet's `SymbolBlock` loads them."""
        self.collect_params().save(filename)

    def __repr__(self) -> str:
        inputs, outputs = self._cached_graph
        return f"{type(self).__name__}(\n{outputs!r} : {len(inputs)} -> {len(outputs._heads)}\n)"

    def forward(self, x: Any, *args: Any) -> Any:
        if not isinstance(first := _first_tensor((x, *args)), Symbol):
            return super().forward(x, *args)
        inputs, outputs = self._cached_graph
        given, form = flatten((x, *args), Symbol, "the inputs of SymbolBlock")
        if form != self._in_format:
            raise BadAssumption(f"SymbolBlock takes the inputs {[x.name for x in inputs]}")
        composed = outputs(**{variable.name: each for variable, each in zip(inputs, given)})
        composed = of_kind(composed, outputs._is_numpy or first._is_numpy)
        return regroup(composed._each_output(), self._out_format)

    def _flat_inputs(self, args: Sequence[Any]) -> list[Any]:
        if len(args) != len(self._in_format):
            names = [x.name for x in self._cached_graph[0]]
            raise BadValue(f"SymbolBlock takes the inputs {names}, got {len(args)}")
        return super()._flat_inputs(args)

    def _runs_as_graph(self) -> bool:
        return True

    def _clear_cached_op(self) -> None:
        self._cached_op = None

    def cast(self, dtype: Any) -> None:
        """Beside float16 data, the parameters of BatchNorm stay float32."""
        super().cast(dtype)
        for node in topological(self._cached_graph[1]._heads):
            if node.op and "moving_var" in node.op.input_names():
                unknown = [None] * (len(node.inputs) - 1)
                wanted = node.op.expected_dtypes([as_dtype(dtype), *unknown])
                for role, (source, _) in list(zip(node.op.input_names(), node.inputs))[1:]:
                    if source.name in self._params and role in wanted:
                        self._params[source.name].cast(wanted[role].type)

    def reset_ctx(self, ctx: Any) -> None:
        """Move all parameters to a context, or to each of a list."""
        self.collect_params().reset_ctx(ctx)


def _demanded_dtypes(graph: Symbol) -> dict[str, DType]:
    """Those of the variables that an operator takes in one dtype only, such as int8 weights."""
    found = {}
    for node in topological(graph._heads):
        if node.op and (expected := node.op.expected_dtypes([None] * len(node.inputs))):
            for role, (source, _) in zip(node.op.input_names(), node.inputs):
                if source.op is None and role in expected:
                    found[source.name] = expected[role]
    return found
