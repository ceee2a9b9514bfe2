"""`HybridBlock`: a block that runs operator by operator, or is traced and runs as one graph."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from addback import ndarray, symbol
from addback.core import _native, settings
from addback.core.errors import BadAssumption, BadType, BadValue, MXNetError
from addback.core.files import FilePath
from addback.core.nesting import ABSENT, Form, flatten, regroup
from addback.executor.nodes.partitions import check_backend
from addback.executor.plan import Plan
from addback.executor.profile import Profile
from addback.executor.symbol.creation import Group, var
from addback.executor.symbol.symbol import Symbol
from addback.gluon.block.base import Block
from addback.gluon.block.compiled import Compiled, complete_shapes
from addback.gluon.parameter import (
    DeferredInitializationError,
    Parameter,
    ParameterDict,
    tensor_types,
)
from addback.module.checkpoints import save_checkpoint
from addback.ndarray.array import NDArray
from addback.ndarray.kinds import of_kind

# They choose how MXNet allocates and schedules, and no result.
_HINTS = frozenset(
    {"static_alloc", "static_shape", "inline_limit", "forward_bulk_size", "backward_bulk_size"}
)


class HybridBlock(Block):
    """A subclass defines `hybrid_forward(self, F, x, ..., **parameters)`.

    `F` is `mx.nd`, or `mx.sym` while the block is traced. Each parameter that is an attribute
    comes as the keyword of that name.
    """

    def __init__(self, prefix: str | None = None, params: ParameterDict | None = None) -> None:
        super().__init__(prefix, params)
        self._cached_graph: Any = ()  # the input variables and the outputs, once it is traced
        self._cached_op: Compiled | None = None
        self._in_format: Any = None
        self._out_format: Any = None
        self._active = False
        self._flags: list[tuple[str, Any]] = []
        self._op_hook: tuple[Callable[..., Any], bool] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_cached_op": None}

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if isinstance(value, Parameter):
            self._clear_cached_op()

    def register_child(self, block: Block, name: str | None = None) -> None:
        if not isinstance(block, HybridBlock):
            raise BadValue(
                f"a child of the HybridBlock {self.name} is a {type(block).__name__}, which is "
                "none; use HybridSequential for Sequential, or make the parent a Block"
            )
        super().register_child(block, name)
        self._clear_cached_op()

    def hybridize(
        self, active: bool = True, backend: str | None = None, clear: bool = True, **kwargs: Any
    ) -> None:
        """From the next call on, run as one fused graph, for inputs of any shape.

        The block is traced once, and again after each `hybridize` with `clear`. MXNet's hints,
        such as `static_alloc`, are not needed.
        """
        if backend is not None:
            check_backend(backend)
        if unknown := sorted(kwargs.keys() - _HINTS):
            raise MXNetError(f"hybridize has no option {unknown[0]!r}")
        self._active, self._flags = active, list(kwargs.items())
        if clear:
            self._clear_cached_op()
        super().hybridize(active, **kwargs)

    def optimize_for(
        self, x: Any, *args: Any, backend: str | None = None, clear: bool = False, **kwargs: Any
    ) -> None:
        """`hybridize`, and trace the block on these inputs without running it."""
        self.hybridize(True, backend, clear, **kwargs)
        self._prepared((x, *args))

    def cast(self, dtype: Any) -> None:
        self._clear_cached_op()
        super().cast(dtype)

    def register_op_hook(self, callback: Callable[..., Any], monitor_all: bool = False) -> None:
        super().register_op_hook(callback, monitor_all)
        self._op_hook = callback, monitor_all

    def _runs_as_graph(self) -> bool:
        return self._active

    def _clear_cached_op(self) -> None:
        self._cached_graph, self._cached_op = (), None

    # ---- Calls ----

    def forward(self, x: Any, *args: Any) -> Any:
        first = x if isinstance(x, NDArray) and not args else _first_tensor((x, *args))
        if isinstance(first, Symbol):
            variables = {key: parameter.var() for key, parameter in self._reg_params.items()}
            with self.name_scope():
                return self.hybrid_forward(symbol, x, *args, **variables)
        if first._is_numpy and not settings.current.settings.np_shape:
            with settings.changed(np_shape=True):  # such arrays have those shapes in any mode
                return HybridBlock.forward(self, x, *args)
        if self._runs_as_graph():
            return self._call_cached_op(x, *args)
        if not (context := _native.context_of(first)):
            out = self.hybrid_forward(ndarray, x, *args, **self._own_arrays(context, x, args))
        else:
            with first.context:  # for the arrays that it makes
                out = self.hybrid_forward(ndarray, x, *args, **self._own_arrays(context, x, args))
        if type(out) is tuple or type(out) is list:
            self._check_one_kind(out)
        return out

    def _check_one_kind(self, outputs: Sequence[Any]) -> None:
        """A graph gives one kind of array, so hybridizing would change what a mixture means."""
        if not settings.current.settings.np_array:
            return
        if {getattr(output, "_is_numpy", None) for output in outputs} >= {True, False}:
            raise BadType(f"{self.name} returns both mx.np and classic arrays; use as_np_ndarray()")

    def hybrid_forward(self, F: Any, x: Any, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define hybrid_forward")

    def _own_arrays(self, context: int, x: Any, args: Sequence[Any]) -> dict[str, NDArray]:
        try:
            return {key: each._beside(context) for key, each in self._reg_params.items()}
        except DeferredInitializationError:
            pass
        self.infer_shape(x, *args)
        for parameter in self._reg_params.values():
            parameter._finish_deferred_init()
        return {key: each._beside(context) for key, each in self._reg_params.items()}

    def _call_cached_op(self, *args: Any) -> Any:
        compiled, inputs = self._prepared(args)
        if self._op_hook:
            compiled.report(inputs, *self._op_hook)
        return regroup(compiled(inputs), self._out_format)

    def _prepared(self, args: Sequence[Any]) -> tuple[Compiled, list[NDArray]]:
        compiled = self._cached_op or self._build_cache(*args)
        inputs = self._flat_inputs(args)
        if waiting := [x for x in compiled.parameters if x._deferred_init]:
            self.infer_shape(*args)
            for parameter in waiting:
                parameter._finish_deferred_init()
        return compiled, inputs

    def _flat_inputs(self, args: Sequence[Any]) -> list[NDArray]:
        inputs, form = flatten(args, NDArray, f"the inputs of {self.name}")
        if form != self._in_format and _trimmed(form) != _trimmed(self._in_format):
            raise BadValue(
                f"{self.name} was traced with inputs of the form {self._in_format}, and now has "
                f"{form} (0 is an array, -1 is None); call hybridize() again"
            )
        return [x for x in inputs if x is not None]

    def plan(self, *inputs: Any) -> Plan:
        """The steps of a hybridized call on these inputs. While recording, backward's too."""
        compiled, arrays = self._prepared(inputs)
        return compiled.whole().plan(compiled.arrays(arrays))

    def profile(self, *inputs: Any, runs: int = 10) -> Profile:
        """The median time of each step of `plan`. No parameter or gradient changes."""
        compiled, arrays = self._prepared(inputs)
        return compiled.whole().profile(compiled.arrays(arrays), runs)

    # ---- Tracing ----

    def _get_graph(self, *args: Any) -> tuple[list[Symbol], Symbol]:
        if not self._cached_graph:
            given, in_format = flatten(args, tensor_types, f"the inputs of {self.name}")
            kinds = [x._is_numpy for x in given if x is not None]
            names = [f"data{i}" for i in range(len(kinds))] if len(kinds) > 1 else ["data"]
            inputs = [of_kind(var(name), is_numpy) for name, is_numpy in zip(names, kinds)]
            unused = iter(inputs)
            stand_ins = regroup([x if x is None else next(unused) for x in given], in_format)
            variables = {key: parameter.var() for key, parameter in self._reg_params.items()}
            with self.name_scope():
                result = self.hybrid_forward(symbol, *stand_ins, **variables)
            outputs, out_format = flatten(result, Symbol, f"the outputs of {self.name}")
            if any(y is None for y in outputs):
                raise BadAssumption(f"an output of {self.name} is None, so it cannot be traced")
            self._check_one_kind(outputs)
            self._in_format, self._out_format = in_format, out_format
            self._cached_graph = inputs, of_kind(Group(outputs), any(y._is_numpy for y in outputs))
        graph: tuple[list[Symbol], Symbol] = self._cached_graph
        return graph

    def _build_cache(self, *args: Any) -> Compiled:
        self._cached_op = Compiled(*self._get_graph(*args), dict(self.collect_params().items()))
        return self._cached_op

    def infer_shape(self, *args: Any) -> None:
        """Complete the shapes of the parameters from these inputs."""
        graph = self._get_graph(*args)
        complete_shapes(*graph, self._flat_inputs(args), dict(self.collect_params().items()))

    def infer_type(self, *args: Any) -> None:
        """Give the parameters the dtypes that follow from these inputs."""
        inputs, outputs = self._get_graph(*args)
        given = {str(v.name): x.dtype for v, x in zip(inputs, self._flat_inputs(args))}
        names = outputs.list_arguments() + outputs.list_auxiliary_states()
        arguments, _, states = outputs.infer_type_partial(**given)
        found = dict(zip(names, arguments + states))
        for name, parameter in self.collect_params().items():
            if found.get(name) is not None:
                parameter.cast(found[name])

    def export(self, path: FilePath, epoch: int = 0, remove_amp_cast: bool = True) -> None:
        """Write `PATH-symbol.json` and `PATH-EPOCH.params`, for `SymbolBlock` or a `Module`."""
        if not self._cached_graph:
            raise MXNetError("export needs a graph: call hybridize(), and then run the block once")
        outputs, parameters = self._cached_graph[1], self.collect_params()
        args, aux = (
            {name: parameters[name]._reduce() for name in names if name in parameters}
            for names in (outputs.list_arguments(), outputs.list_auxiliary_states())
        )
        save_checkpoint(path, epoch, outputs, args, aux, remove_amp_cast)


def _first_tensor(args: Sequence[Any]) -> Any:
    """Other values, such as numbers, may stand among the arrays of an eager call."""
    found, rest = [], list(args)
    while rest:
        item = rest.pop()
        if isinstance(item, tensor_types):
            found.append(item)
        elif isinstance(item, list | tuple):
            rest += item
    if len({isinstance(x, Symbol) for x in found}) != 1:
        kinds = ", ".join(type(x).__name__ for x in args)
        raise BadValue(f"a HybridBlock takes either NDArrays or Symbols, and got {kinds}")
    return found[-1]


def _trimmed(form: Form) -> Form:
    """A None at the end is as good as leaving that input out."""
    while isinstance(form, list) and form and form[-1] == ABSENT:
        form = form[:-1]
    return form
