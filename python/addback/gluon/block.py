"""`SymbolBlock`: a symbol and its parameters, called like a function."""

from __future__ import annotations

import re
import threading
from collections import OrderedDict
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NoReturn

from addback.core import settings
from addback.core.errors import MXNetError
from addback.core.files import FilePath
from addback.core.forking import fork_safe
from addback.core.missing import ADVICE, missing_attribute
from addback.core.spec import Spec
from addback.core.threads import get_num_threads
from addback.executor.executor import Executor
from addback.executor.symbol.creation import Group, load, var
from addback.executor.symbol.symbol import Symbol
from addback.gluon.parameter import Parameter, ParameterDict
from addback.model import save_checkpoint
from addback.ndarray.array import NDArray
from addback.ndarray.autograd import tape

_KEPT_EXECUTORS = 8


class SymbolBlock:
    """Computes `outputs` from the variables `inputs`. Every other variable is a parameter.

    `params` holds parameters to share with another block. The latest input shapes keep their
    plans, and all of them share the packed weights.
    """

    def __init__(
        self,
        outputs: Symbol | Sequence[Symbol],
        inputs: Symbol | Sequence[Symbol],
        params: Mapping[str, Parameter] | None = None,
    ) -> None:
        self._symbol, given = (s if isinstance(s, Symbol) else Group(s) for s in (outputs, inputs))
        self._input_names = given.list_outputs()
        arguments, self._states = (
            self._symbol.list_arguments(),
            self._symbol.list_auxiliary_states(),
        )
        if self._input_names != given.list_arguments():
            raise MXNetError(f"the inputs must be distinct variables, got {self._input_names}")
        if unknown := [name for name in self._input_names if name not in arguments]:
            raise MXNetError(f"input {unknown[0]!r} is not an argument of the graph")
        shared = params or {}
        if not all(isinstance(parameter, Parameter) for parameter in shared.values()):
            raise MXNetError("params must be the collect_params() of another block")
        self.params = ParameterDict(
            (name, shared.get(name) or Parameter(name))
            for name in arguments + self._states
            if name not in self._input_names
        )
        self._executors: OrderedDict[Hashable, Executor] = OrderedDict()
        self._lock = fork_safe(threading.Lock())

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
        if tape.state.recording:
            raise MXNetError(
                f"SymbolBlock does not run under autograd.record(); train with mx.mod; {ADVICE}"
            )
        with self._lock:
            executor = self._executor(named)
            executor.arg_dict.update(named)
            outputs = [y.copy() for y in executor.forward(tape.state.training)]
        return outputs[0] if len(outputs) == 1 else outputs

    def _executor(self, inputs: Mapping[str, NDArray]) -> Executor:
        arrays = {name: parameter.data() for name, parameter in self.params.items()}
        specs = tuple(Spec(x.shape, x._spec.dtype) for x in inputs.values())
        # An executor keeps its arrays alive, so their ids are not reused while it is here.
        key = specs, tuple(map(id, arrays.values())), settings.current.settings, get_num_threads()
        if key not in self._executors:
            arrays |= dict(zip(inputs, map(NDArray, specs)))
            self._executors[key] = self._symbol.bind(None, arrays, None, "null", arrays)
            if len(self._executors) > _KEPT_EXECUTORS:
                self._executors.popitem(last=False)
        self._executors.move_to_end(key)
        return self._executors[key]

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
        aux = {name: args.pop(name) for name in self._states}
        save_checkpoint(path, epoch, self._symbol, args, aux, remove_amp_cast)

    def __getattr__(self, name: str) -> NoReturn:
        raise missing_attribute("SymbolBlock", name)
