"""`SymbolBlock`: a symbol and its parameters, called like a function."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

from addback.core.errors import MXNetError
from addback.core.files import FilePath
from addback.core.missing import missing_attribute
from addback.executor.blueprint import Blueprint
from addback.executor.stages import graph_call
from addback.executor.symbol.creation import Group, load, var
from addback.executor.symbol.symbol import Symbol
from addback.gluon.parameter import Parameter, ParameterDict
from addback.model import save_checkpoint
from addback.ndarray.array import NDArray


class SymbolBlock:
    """Computes `outputs` from the variables `inputs`. Every other variable is a parameter.

    `params` holds parameters to share with another block. Inputs may have any shapes, and
    the plans for all of them share the packed weights.
    """

    def __init__(
        self,
        outputs: Symbol | Sequence[Symbol],
        inputs: Symbol | Sequence[Symbol],
        params: Mapping[str, Parameter] | None = None,
    ) -> None:
        self._symbol, given = (s if isinstance(s, Symbol) else Group(s) for s in (outputs, inputs))
        self._input_names = given.list_outputs()
        self._blueprint = Blueprint(self._symbol._heads)
        if self._input_names != given.list_arguments():
            raise MXNetError(f"the inputs must be distinct variables, got {self._input_names}")
        if unknown := [name for name in self._input_names if name not in self._blueprint.arguments]:
            raise MXNetError(f"input {unknown[0]!r} is not an argument of the graph")
        shared = params or {}
        if not all(isinstance(parameter, Parameter) for parameter in shared.values()):
            raise MXNetError("params must be the collect_params() of another block")
        self.params = ParameterDict(
            (name, shared.get(name) or Parameter(name))
            for name in self._blueprint.variables
            if name not in self._input_names
        )
        self._call = graph_call(self._blueprint, self.params)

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
        block.params.reset_ctx(ctx)
        if param_file is not None:
            block.load_parameters(param_file, ctx, allow_missing, ignore_extra)
        return block

    def __call__(self, *inputs: Any) -> Any:
        return self.forward(*inputs)

    def forward(self, *inputs: Any) -> Any:
        """The output as a new array, or a list of several. Given symbols, it gives a symbol."""
        if len(inputs) != len(self._input_names):
            raise MXNetError(f"SymbolBlock takes the inputs {self._input_names}, got {len(inputs)}")
        named = dict(zip(self._input_names, inputs))
        if all(isinstance(x, Symbol) for x in inputs):
            return self._symbol(**named)
        for name, x in named.items():
            if not isinstance(x, NDArray):
                raise MXNetError(f"input {name!r} is a {type(x).__name__}, expected an NDArray")
        arrays = named | {name: parameter.data() for name, parameter in self.params.items()}
        outputs = self._call([arrays[name] for name in self._blueprint.variables])
        return outputs[0] if len(outputs) == 1 else outputs

    def hybridize(self, active: bool = True, backend: str | None = None, **hints: Any) -> None:
        """Changes nothing: the block always runs as a whole, fused graph."""
        if backend not in (None, "MKLDNN"):
            raise MXNetError(f"backend {backend!r} is not supported")

    def collect_params(self, select: str | None = None) -> ParameterDict:
        """The parameters whose names match the regular expression `select`, or all."""
        return ParameterDict((n, p) for n, p in self.params.items() if re.match(select or "", n))

    def load_parameters(
        self,
        filename: FilePath,
        ctx: Any = None,
        allow_missing: bool = False,
        ignore_extra: bool = False,
        cast_dtype: bool = False,
        dtype_source: str = "current",
    ) -> None:
        """Set the parameters from a checkpoint, or from a file that `save_parameters` wrote."""
        self.params.load(filename, ctx, allow_missing, ignore_extra, "", cast_dtype, dtype_source)

    def save_parameters(self, filename: FilePath) -> None:
        """Write the parameters by name."""
        self.params.save(filename)

    def export(self, path: FilePath, epoch: int = 0, remove_amp_cast: bool = True) -> None:
        """Write `PATH-symbol.json` and `PATH-EPOCH.params`."""
        args = {name: parameter.data() for name, parameter in self.params.items()}
        aux = {name: args.pop(name) for name in self._blueprint.states}
        save_checkpoint(path, epoch, self._symbol, args, aux, remove_amp_cast)

    def __getattr__(self, name: str) -> NoReturn:
        raise missing_attribute("SymbolBlock", name)
