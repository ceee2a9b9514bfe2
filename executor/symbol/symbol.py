"""`Symbol`: a graph that users compose with operators, and bind to arrays."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn

from addback.core.context import check_context
from addback.core.errors import BadType, MXNetError, blame
from addback.executor import binding
from addback.executor.executor import Executor
from addback.executor.nodes.composition import operator_node, substituted
from addback.executor.nodes.node import Entry, output_entries
from addback.executor.symbol.graph import SymbolGraph
from addback.executor.symbol.scopes import scoped_attributes, scoped_name
from addback.ndarray.array import NDArray
from addback.ops.calling import split_arguments
from addback.ops.python_operators import (
    ARITHMETIC,
    COMPARISONS,
    FLUENT_METHODS,
    SCALAR_TYPES,
    Binary,
    split_attributes,
)
from addback.ops.registry import find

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
    cls = find(operator)
    op, inputs, attributes = split_arguments(cls, Symbol, args, scoped_attributes(attr) | options)
    name = scoped_name(name, hint or operator.lower())
    with blame(f"{op.name} {name!r}"):
        entries = [
            None if symbol is None else _only_output(symbol, input_name)
            for input_name, symbol in zip(op.input_names(), inputs)
        ]
        return Symbol(output_entries(operator_node(op, name, attributes, entries)))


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
    if len(symbol) != 1:
        raise MXNetError(f"{role} is {symbol!r}, which has {len(symbol)} outputs; select one")
    return symbol._heads[0]


def _forward(operators: Binary) -> Callable[[Any, Any], Any]:
    return lambda self, other: apply_binary(operators, self, other)


def _both_ways(operators: Binary) -> tuple[Callable[[Any, Any], Any], Callable[[Any, Any], Any]]:
    return _forward(operators), lambda self, other: apply_binary(operators, other, self)


class Symbol(SymbolGraph):
    """The outputs of a computation that is described, and not yet run.

    Make one with `mx.sym.var`, an operator such as `mx.sym.Convolution`, or `mx.sym.load`.
    Python's operators work elementwise on symbols of one shape, or with a number.
    """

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
        raise MXNetError("a Symbol has no value, so it is neither true nor false")

    def __call__(self, /, *args: Symbol, name: str | None = None, **kwargs: Symbol) -> Symbol:
        """A copy in which symbols replace variables: `head(data=features)`."""
        given = self._by_name(args, kwargs)
        replacements = {key: _only_output(symbol, key) for key, symbol in given.items()}
        return Symbol(substituted(self._heads, replacements, name and scoped_name(name, "")))

    def reshape(self, *shape: Any, **kwargs: Any) -> Symbol:
        """`mx.sym.reshape` of this symbol. The sizes may also be given one by one."""
        if len(shape) > 1 and all(isinstance(size, SCALAR_TYPES) for size in shape):
            shape = (shape,)
        return apply("reshape", [self, *shape], kwargs)

    def astype(self, *args: Any, **kwargs: Any) -> Symbol:
        """`mx.sym.cast` of this symbol."""
        return apply("cast", [self, *args], kwargs)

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
        source = binding.ArraySource(shared_exec, shared_arg_names, shared_buffer)
        return binding.simple_bind(
            self._heads, kwargs, type_dict or {}, stype_dict or {}, grad_req, source
        )

    def eval(self, ctx: Any = None, **kwargs: NDArray) -> list[NDArray]:
        """Bind to the arrays in `kwargs`, run once for inference, and return the outputs."""
        check_context(ctx)
        states = {name: kwargs.pop(name) for name in self.list_auxiliary_states() if name in kwargs}
        return binding.bind(self._heads, kwargs, None, "null", states).forward()

    def split_v2(
        ary,
        indices_or_sections: Any,
        axis: int = 0,
        squeeze_axis: bool = False,  # MXNet's names
    ) -> Symbol:
        """Cuts `axis` into a number of parts, or before each of the given indices."""
        options = {"axis": axis, "squeeze_axis": squeeze_axis}
        return apply("_split_v2", [ary], options | split_attributes(indices_or_sections))


def _fluent(name: str) -> Callable[..., Symbol]:
    def method(self: Symbol, *args: Any, **kwargs: Any) -> Symbol:
        return apply(name, [self, *args], kwargs)

    method.__name__, method.__qualname__ = name, f"Symbol.{name}"
    method.__doc__ = f"`mx.sym.{name}` of this symbol."
    return method


for _name in FLUENT_METHODS:
    setattr(Symbol, _name, _fluent(_name))
