"""`Symbol`: a graph that users compose with operators, and bind to arrays."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from importlib import import_module
from operator import index as as_integer
from typing import Any, ClassVar, NoReturn, Self, SupportsIndex, TypeVar

from addback.core.context import check_context
from addback.core.errors import (
    BadIndex,
    BadType,
    BadValue,
    MXNetError,
    NotImplementedForSymbol,
    blame,
)
from addback.core.files import FilePath, atomic_write
from addback.core.types import Shape
from addback.executor import binding
from addback.executor.executor import Executor
from addback.executor.nodes.amp_casts import without_amp_casts
from addback.executor.nodes.attributes import as_listed, stored_name
from addback.executor.nodes.composition import operator_node, set_attributes, substituted
from addback.executor.nodes.graph_json import read_graph, write_graph
from addback.executor.nodes.node import (
    Entry,
    Node,
    output_entries,
    output_names,
    topological,
    variable_names,
)
from addback.executor.nodes.partitions import check_backend
from addback.executor.nodes.propagation import listing
from addback.executor.symbol.describing import attributes_by_node, debug_text
from addback.executor.symbol.inferred import (
    Inferred,
    Undecided,
    inferred_shapes,
    inferred_types,
    partial_shapes,
    partial_types,
)
from addback.executor.symbol.scopes import checked_attributes, scoped_attributes, scoped_name
from addback.ndarray.array import NDArray
from addback.ops.calling import split_arguments
from addback.ops.python_operators import (
    ARITHMETIC,
    COMPARISONS,
    SCALAR_TYPES,
    Binary,
    add_fluent_methods,
    split_attributes,
)
from addback.ops.registry import find

T = TypeVar("T")

# MXNet names the nodes of Python's operators after older spellings of these operators.
_NAME_HINTS = {
    "elemwise_add": "_plus",
    "elemwise_sub": "_minus",
    "elemwise_mul": "_mul",
    "elemwise_div": "_div",
} | {
    f"_{name}_scalar": f"_{name}scalar"
    for name in "plus minus rminus mul div rdiv mod rmod power maximum minimum hypot".split()  # noqa: SIM905
}


def apply(
    operator: str, args: Sequence[Any], kwargs: Mapping[str, Any], hint: str | None = None
) -> Symbol:
    """The outputs of a new node. `kwargs` may hold `name` and `attr`."""
    options = dict(kwargs)
    name, attr = options.pop("name", None), options.pop("attr", None)
    if isinstance(options.get("out"), Symbol):
        del options["out"]  # MXNet takes one too, and no symbol ever changes
    # Unlike a variable, an operator takes any value. GluonCV gives it initializers.
    texts = {key: x.dumps() if hasattr(x, "dumps") else str(x) for key, x in (attr or {}).items()}
    cls = find(operator)
    op, inputs, attributes = split_arguments(cls, Symbol, args, scoped_attributes(texts) | options)
    name = scoped_name(name, hint or operator.lower())
    with blame(f"{op.name} {name!r}"):
        entries = [
            None if symbol is None else _only_output(symbol, input_name)
            for input_name, symbol in zip(op.input_names(), inputs)
        ]
        # Gluon's layers call `mx.sym` in NumPy mode too, so a result is of its first input's kind.
        kind = type(inputs[0]) if inputs and inputs[0] is not None else Symbol
        return kind(output_entries(operator_node(op, name, attributes, entries)))


def apply_binary(operators: Binary, left: Any, right: Any) -> Any:
    """`left ? right` for two symbols, or a symbol and a number. NotImplemented for the rest."""
    if isinstance(left, Symbol) and isinstance(right, Symbol):
        operator, inputs, attributes = operators.same_shape, [left, right], {}
    elif isinstance(left, Symbol) and isinstance(right, SCALAR_TYPES):
        operator, inputs, attributes = operators.scalar, [left], {"scalar": right}
    elif isinstance(left, SCALAR_TYPES) and isinstance(right, Symbol):
        operator, inputs, attributes = operators.reflected, [right], {"scalar": left}
    else:
        return NotImplemented
    return apply(operator, inputs, attributes, _NAME_HINTS.get(operator))


def _only_output(symbol: Any, role: str) -> Entry:
    if not isinstance(symbol, Symbol):
        raise BadType(f"{role} is a {type(symbol).__name__}, expected a Symbol")
    if len(symbol._heads) != 1:
        raise MXNetError(f"{role} is {symbol!r}, which has {len(symbol)} outputs; select one")
    return symbol._heads[0]


def _forward(operators: Binary) -> Callable[[Any, Any], Any]:
    return lambda self, other: apply_binary(operators, self, other)


def _both_ways(operators: Binary) -> tuple[Callable[[Any, Any], Any], Callable[[Any, Any], Any]]:
    return _forward(operators), lambda self, other: apply_binary(operators, other, self)


def _needs_values(name: str) -> Callable[..., NoReturn]:
    def method(self: Symbol, *args: Any, **kwargs: Any) -> NoReturn:
        """Refused: an NDArray has this method, but a symbol has no values."""
        raise NotImplementedForSymbol(method, None)

    method.__name__ = name
    return method


class Symbol:
    """The outputs of a computation that is described, and not yet run.

    Make one with `mx.sym.var`, an operator such as `mx.sym.Convolution`, or `mx.sym.load`.
    Python's operators work elementwise on symbols of one shape, or with a number.
    """

    _is_numpy: ClassVar[bool] = False

    def __init__(self, heads: Iterable[Entry]) -> None:
        self._heads = tuple(heads)

    # ---- Outputs ----

    @property
    def name(self) -> str | None:
        """The name of the node that gives the outputs; None for a group of several nodes."""
        node = self._node()
        return node.name if node else None

    def _node(self) -> Node | None:
        nodes = {head.node for head in self._heads}
        return nodes.pop() if len(nodes) == 1 else None

    def __repr__(self) -> str:
        if self.name is not None:
            return f"<Symbol {self.name}>"
        return f"<Symbol group [{', '.join(head.node.name for head in self._heads)}]>"

    def __len__(self) -> int:
        return len(self._heads)

    def __iter__(self) -> Iterator[Self]:
        return self._each_output()

    def _each_output(self) -> Iterator[Self]:
        return (type(self)([head]) for head in self._heads)

    def __getitem__(self, index: SupportsIndex | str | slice) -> Self:
        """Outputs by position, by slice, or by their name in `list_outputs()`."""
        if isinstance(index, slice):
            if not self._heads[index]:
                raise BadIndex(f"{index} selects none of {len(self)} outputs")
            return type(self)(self._heads[index])
        if isinstance(index, str):
            names = self.list_outputs()
            if (count := names.count(index)) != 1:
                raise BadValue(f"{count} outputs are named {index!r} among {listing(names)}")
            return type(self)([self._heads[names.index(index)]])
        if not -len(self) <= as_integer(index) < len(self):
            raise BadIndex(f"there is no output {index} among {len(self)}")
        return type(self)([self._heads[index]])

    def list_outputs(self) -> list[str]:
        return output_names(self._heads)

    def list_arguments(self) -> list[str]:
        """The names of the variables, data and parameters alike, but for auxiliary states."""
        return variable_names(topological(self._heads))[0]

    def list_auxiliary_states(self) -> list[str]:
        """The names of the variables that operators update, such as moving statistics."""
        return variable_names(topological(self._heads))[1]

    def list_inputs(self) -> list[str]:
        """The names of all variables."""
        return list({node.name: None for node in topological(self._heads) if node.op is None})

    def get_internals(self) -> Self:
        """A group of every variable and every output in the graph."""
        return type(self)(e for node in topological(self._heads) for e in output_entries(node))

    def get_children(self) -> Self | None:
        """A group of the inputs of the nodes that give the outputs; None if they have none."""
        nodes = dict.fromkeys(head.node for head in self._heads)
        children = [entry for node in nodes for entry in node.inputs]
        return type(self)(children) if children else None

    # ---- Attributes ----

    def attr(self, key: str) -> str | None:
        """An attribute of this symbol's node, or None."""
        node = self._node()
        return node.attrs.get(stored_name(key)) if node else None

    def list_attr(self, recursive: bool = False) -> dict[str, str]:
        """The attributes of this symbol's node."""
        if recursive:
            raise MXNetError("list_attr(recursive=True) is not supported; use attr_dict()")
        node = self._node()
        return as_listed(node.attrs) if node else {}

    def attr_dict(self) -> dict[str, dict[str, str]]:
        """The attributes of every node that has some, by the node's name."""
        return attributes_by_node(self._heads)

    def _set_attr(self, **kwargs: str) -> None:
        node = self._node()
        if node is None:
            raise MXNetError("a group has no attributes of its own")
        set_attributes(node, checked_attributes(kwargs))

    # ---- Inference ----

    def infer_shape(self, /, *args: Any, **kwargs: Any) -> Inferred[Shape | None] | Undecided:
        """The shapes of the arguments, the outputs and the auxiliary states.

        Give known shapes by name, or in the order of `list_arguments()`. If they do not
        decide the rest, this warns and returns `(None, None, None)`.
        """
        return inferred_shapes(self._heads, self._by_name(args, kwargs))

    def infer_shape_partial(self, /, *args: Any, **kwargs: Any) -> Inferred[Shape | None]:
        """Like `infer_shape`, with `()` for an unknown shape and 0 for an unknown size.

        In NumPy shape mode these are None and -1.
        """
        return partial_shapes(self._heads, self._by_name(args, kwargs))

    def infer_type(self, /, *args: Any, **kwargs: Any) -> Inferred[type | None] | Undecided:
        """The NumPy types of the arguments, the outputs and the auxiliary states.

        Give known ones by name, or in the order of `list_arguments()`; what they leave open is
        float32. If no variable's type is known, this warns and returns `(None, None, None)`.
        """
        return inferred_types(self._heads, self._by_name(args, kwargs))

    def infer_type_partial(self, /, *args: Any, **kwargs: Any) -> Inferred[type | None]:
        """Like `infer_type`, with None for each type that the given ones leave open."""
        return partial_types(self._heads, self._by_name(args, kwargs))

    def _by_name(self, args: Sequence[T | None], kwargs: Mapping[str, T | None]) -> dict[str, T]:
        if args and kwargs:
            raise BadValue("give the arguments either by position or by name, not both")
        names = self.list_arguments() if args else []
        if len(args) > len(names):
            raise MXNetError(f"got {len(args)} values for the arguments {listing(names)}")
        named = kwargs or dict(zip(names, args))
        return {name: value for name, value in named.items() if value is not None}

    # ---- Text and files ----

    def tojson(self, remove_amp_cast: bool = True) -> str:
        """The graph as JSON that MXNet loads too, by default without AMP's inner casts."""
        return write_graph(without_amp_casts(self._heads) if remove_amp_cast else self._heads)

    def save(self, fname: FilePath, remove_amp_cast: bool = True) -> None:
        """Write `tojson()` to a file. A failure leaves an existing file as it was."""
        with atomic_write(fname) as file:
            file.write(self.tojson(remove_amp_cast).encode())

    @classmethod
    def _from_json(cls, content: bytes) -> Self:
        return cls(read_graph(content))

    def __reduce__(self) -> tuple[Any, ...]:
        # Pickling or copying the nodes themselves would recurse on the graph's depth.
        return self._from_json, (self.tojson(remove_amp_cast=False).encode(),)

    def get_backend_symbol(self, backend: str) -> Self:
        """A copy for the backend "MKLDNN" or "MKLDNN_QUANTIZE". It is the same graph, since binding
        and quantizing fuse every one."""
        check_backend(backend)
        return type(self)(substituted(self._heads, {}))

    def optimize_for(
        self,
        backend: str,
        args: Any = None,
        aux: Any = None,
        ctx: Any = None,
        shape_dict: Any = None,
        type_dict: Any = None,
        stype_dict: Any = None,
        skip_infer: bool = False,
    ) -> Self:
        """As `get_backend_symbol`. The other arguments describe the inputs, and are not needed."""
        return self.get_backend_symbol(backend)

    def debug_str(self) -> str:
        """The nodes in order, with their inputs and attributes, for reading."""
        return debug_text(self._heads)

    # ---- Composition ----

    __array_ufunc__ = None  # NumPy's scalars leave `scalar * symbol` to the symbol

    __add__, __radd__ = _both_ways(ARITHMETIC["add"])
    __sub__, __rsub__ = _both_ways(ARITHMETIC["sub"])
    __mul__, __rmul__ = _both_ways(ARITHMETIC["mul"])
    __truediv__, __rtruediv__ = _both_ways(ARITHMETIC["truediv"])
    __mod__, __rmod__ = _both_ways(ARITHMETIC["mod"])
    __pow__, __rpow__ = _both_ways(ARITHMETIC["pow"])
    __eq__ = _forward(COMPARISONS["eq"])
    __ne__ = _forward(COMPARISONS["ne"])
    __gt__ = _forward(COMPARISONS["gt"])
    __ge__ = _forward(COMPARISONS["ge"])
    __lt__ = _forward(COMPARISONS["lt"])
    __le__ = _forward(COMPARISONS["le"])

    def __neg__(self) -> Symbol:
        negated: Symbol = self * -1.0
        return negated

    def __abs__(self) -> Symbol:
        return apply("abs", [self], {})

    def __bool__(self) -> NoReturn:
        raise NotImplementedForSymbol(self.__bool__, "bool")

    def __call__(self, /, *args: Symbol, name: str | None = None, **kwargs: Symbol) -> Symbol:
        """A copy in which symbols replace variables: `head(data=features)`."""
        given = self._by_name(args, kwargs)
        replacements = {key: _only_output(symbol, key) for key, symbol in given.items()}
        return type(self)(substituted(self._heads, replacements, name and scoped_name(name, "")))

    def reshape(self, *shape: Any, **kwargs: Any) -> Symbol:
        """`mx.sym.reshape` of this symbol. The sizes may also be given one by one."""
        if len(shape) > 1 and all(isinstance(size, SCALAR_TYPES) for size in shape):
            shape = (shape,)
        return apply("reshape", [self, *shape], kwargs)

    def astype(self, *args: Any, **kwargs: Any) -> Symbol:
        """`mx.sym.cast` of this symbol."""
        return apply("cast", [self, *args], kwargs)

    def split_v2(
        ary,
        indices_or_sections: Any,
        axis: int = 0,
        squeeze_axis: bool = False,  # MXNet's names
    ) -> Symbol:
        """Cuts `axis` into a number of parts, or before each of the given indices."""
        options = {"axis": axis, "squeeze_axis": squeeze_axis}
        return apply("_split_v2", [ary], options | split_attributes(indices_or_sections))

    def as_nd_ndarray(self) -> Self:
        """The symbol itself, as for an NDArray."""
        return self

    def as_np_ndarray(self) -> Any:
        """The same outputs, as a symbol of NumPy mode."""
        return import_module("addback.symbol.numpy")._Symbol(self._heads)

    as_in_context = _needs_values("as_in_context")
    asnumpy = _needs_values("asnumpy")
    asscalar = _needs_values("asscalar")
    backward = _needs_values("backward")
    copy = _needs_values("copy")
    detach = _needs_values("detach")
    wait_to_read = _needs_values("wait_to_read")

    def gradient(self, wrt: Any) -> NoReturn:
        """Refused, as in MXNet."""
        raise MXNetError("a Symbol has no gradient symbol; bind it and call backward")

    # ---- Binding ----

    def bind(
        self,
        ctx: Any,
        args: binding.Arrays,
        args_grad: binding.Arrays | None = None,
        grad_req: Any = "write",
        aux_states: binding.Arrays | None = None,
        group2ctx: Mapping[str, Any] | None = None,
        shared_exec: Executor | None = None,
    ) -> Executor:
        """An executor that reads and writes the given arrays.

        `args`, `args_grad` and `aux_states` are dicts by name, or lists in the order of
        `list_arguments()` and `list_auxiliary_states()`. `grad_req` is "write", "add" or "null",
        or a list or dict of these. Only arguments with an array in `args_grad` get a gradient.
        Each executor has its own scratch memory, so `shared_exec` changes nothing here.
        """
        binding.check_placement(ctx, group2ctx, shared_exec)
        return binding.bind(self._heads, args, args_grad, grad_req, aux_states)

    def simple_bind(
        self,
        ctx: Any,
        grad_req: Any = "write",
        type_dict: Mapping[str, Any] | None = None,
        stype_dict: Mapping[str, str] | None = None,
        group2ctx: Mapping[str, Any] | None = None,
        shared_arg_names: Sequence[str] | None = None,
        shared_exec: Executor | None = None,
        shared_buffer: dict[str, NDArray] | None = None,
        **kwargs: Sequence[int],
    ) -> Executor:
        """An executor with new arrays of zeros, whose shapes follow from those in `kwargs`.

        The arguments in `shared_arg_names`, their gradients and the auxiliary states are those
        of `shared_exec`. The other arrays reuse those in `shared_buffer` that are large enough,
        and new ones are put there.
        """
        binding.check_placement(ctx, group2ctx, shared_exec)
        source = binding.ArraySource(ctx, shared_exec, shared_arg_names, shared_buffer)
        return binding.simple_bind(
            self._heads, kwargs, type_dict or {}, stype_dict or {}, grad_req, source
        )

    def eval(self, ctx: Any = None, **kwargs: NDArray) -> list[NDArray]:
        """Bind to the arrays in `kwargs`, run once for inference, and return the outputs."""
        check_context(ctx)
        states = {name: kwargs.pop(name) for name in self.list_auxiliary_states() if name in kwargs}
        return binding.bind(self._heads, kwargs, None, "null", states).forward()


add_fluent_methods(
    Symbol,
    lambda name, /, *args, **kwargs: apply(name, args, kwargs),
    "`mx.sym.{}` of this symbol.",
)
