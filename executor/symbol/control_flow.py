"""`foreach`, `while_loop` and `cond` of `mx.sym.contrib`, which trace their functions once."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from addback.core.errors import BadAssumption, BadValue, blame
from addback.core.nesting import regroup
from addback.executor.control_flow.holding import UNREAD
from addback.executor.nodes.composition import operator_node
from addback.executor.nodes.node import Entry, Node, next_serial, output_entries, topological
from addback.executor.symbol.scopes import scoped_attributes, scoped_name
from addback.executor.symbol.symbol import Symbol
from addback.ndarray.control_flow import as_arguments, iteration_limit, present
from addback.ops.registry import find


def foreach(body: Any, data: Any, init_states: Any, name: Any = "foreach") -> Any:
    """Call `outputs, states = body(row, states)` for each row of `data`, from `init_states` on.

    Each of the four is a symbol or a nested list of them, and a state keeps its shape. Returns the
    outputs of all steps, stacked along a new first axis, and the last states.
    """
    sequences, data_form = present(data, Symbol, "data")
    states, state_form = present(init_states, Symbol, "init_states")
    if not sequences:
        raise BadValue("foreach: data is empty")
    trace = _Trace(name, sequences + states)
    rows, old = trace.symbols[: len(sequences)], trace.symbols[len(sequences) :]
    returned, new = body(regroup(rows, data_form), regroup(old, state_form))
    outputs, form = present(returned, Symbol, "the body's outputs")
    new, new_form = present(new, Symbol, "the body's states")
    if len(new) != len(states):
        raise BadAssumption(f"foreach: the body gave {len(new)} states, expected {len(states)}")
    heads, sources = trace.cut(outputs + new)
    places = [sources.index(i) if i in sources else UNREAD for i in range(len(trace.inputs))]
    attributes = {
        "num_out_data": len(outputs),
        "in_data_locs": places[: len(rows)],
        "in_state_locs": places[len(rows) : len(trace.symbols)],
        "remain_locs": places[len(trace.symbols) :],
    }
    results = trace.node("_foreach", [heads], attributes)._each_output()
    return regroup(results, form), regroup(results, new_form)


def while_loop(
    cond: Any, func: Any, loop_vars: Any, max_iterations: Any = None, name: Any = "while_loop"
) -> Any:
    """Call `outputs, loop_vars = func(*loop_vars)` while `cond(*loop_vars)` holds.

    It stops after `max_iterations`. Returns the outputs of all steps, stacked along a new first
    axis of that size and with zeros for the steps that did not run, and the last variables.
    """
    limit = iteration_limit(max_iterations)
    variables, given_form = present(loop_vars, Symbol, "loop_vars")
    if not variables:
        raise BadValue("while_loop: loop_vars is empty")
    trace = _Trace(name, variables)
    arguments = as_arguments(trace.symbols, given_form)
    condition, condition_sources = trace.cut(_one_symbol(cond(*arguments), "cond"))
    returned, new = func(*arguments)
    outputs, form = present(returned, Symbol, "the outputs of func")
    new, new_form = present(new, Symbol, "the variables of func")
    if len(new) != len(variables):
        raise BadValue(f"while_loop: func gave {len(new)} variables, expected {len(variables)}")
    body, sources = trace.cut(outputs + new)
    attributes = {
        "num_out_data": len(outputs),
        "max_iterations": limit,
        "cond_input_locs": condition_sources,
        "func_input_locs": sources,
        "func_var_locs": [sources.index(i) if i in sources else ~i for i in range(len(new))],
    }
    results = trace.node("_while_loop", [condition, body], attributes)._each_output()
    return regroup(results, form), regroup(results, new_form)


def cond(pred: Any, then_func: Any, else_func: Any, name: Any = "cond") -> Any:
    """`then_func()` if the only element of `pred` is not zero, and else `else_func()`.

    Both give symbols of the same shapes and dtypes. Only the branch that is taken is computed.
    """
    trace = _Trace(name, [])
    graphs = [trace.cut(_one_symbol(pred, "pred"))]
    functions: Sequence[Callable[[], Any]] = then_func, else_func
    (first, form), (second, _) = (present(f(), Symbol, "a branch's outputs") for f in functions)
    if not first or len(first) != len(second):
        raise BadValue(f"cond: the branches give {len(first)} and {len(second)} outputs")
    graphs += [trace.cut(first), trace.cut(second)]
    kinds = "cond", "then", "else"
    attributes = {f"{kind}_input_locs": sources for kind, (_, sources) in zip(kinds, graphs)}
    return regroup(
        trace.node("_cond", [heads for heads, _ in graphs], attributes)._each_output(), form
    )


def _one_symbol(condition: Any, what: str) -> list[Symbol]:
    symbols, _ = present(condition, Symbol, what)
    if len(symbols) != 1:
        raise BadValue(f"{what} has {len(symbols)} outputs, expected one")
    return symbols


class _Trace:
    """Collects the inputs of a new node: those `given`, and then what its graphs close over."""

    def __init__(self, name: str, given: Sequence[Symbol]) -> None:
        self._name, self._start = name, next_serial()
        self.inputs = [symbol._heads[0] for symbol in given]
        stand_ins = [Entry(Node(None, f"{x.node.name}-{i}", {})) for i, x in enumerate(self.inputs)]
        self.symbols = [type(x)([entry]) for x, entry in zip(given, stand_ins)]
        self._kind = Symbol  # of the node: that of the last graph's first output
        self._numbers = {entry: number for number, entry in enumerate(stand_ins)}
        self._own = {entry.node for entry in stand_ins}

    def cut(self, outputs: Sequence[Symbol]) -> tuple[list[Entry], list[int]]:
        """The graph that was built since the trace began, and the input of each variable."""
        copies: dict[Node, Node] = {}
        variables: dict[int, Entry] = {}

        def moved(entry: Entry) -> Entry:
            if entry.node in copies:
                return Entry(copies[entry.node], entry.output)
            if entry not in self._numbers:
                self._numbers[entry] = len(self.inputs)
                self.inputs.append(entry)
            source, number = entry.node, self._numbers[entry]
            attrs = {} if source.op else dict(source.attrs)
            name = f"{source.name}_output{entry.output}" if source.op else source.name
            return variables.setdefault(number, Entry(Node(None, name, attrs)))

        def is_inside(node: Node) -> bool:
            return node.serial > self._start

        given = [symbol._heads[0] for symbol in outputs]
        self._kind = type(outputs[0]) if outputs else Symbol
        for node in topological(given, is_inside):
            if node.op and is_inside(node):
                copies[node] = replace(node, inputs=tuple(map(moved, node.inputs)))
        heads: list[Entry] = []
        for head in map(moved, given):
            if head.node.op is None or head in heads:  # MXNet needs a node of its own for each
                head = Entry(Node(find("_copy")(), scoped_name(None, "identity"), {}, (head,)))
            heads.append(head)
        numbers = {entry.node: number for number, entry in variables.items()}
        return heads, [numbers[node] for node in topological(heads) if node.op is None]

    def node(self, operator: str, graphs: list[list[Entry]], attributes: dict[str, Any]) -> Symbol:
        name = scoped_name(None, operator if operator == f"_{self._name}" else self._name)
        counts = {"num_args": len(graphs) + len(self.inputs), "num_outputs": len(graphs[-1])}
        attributes = scoped_attributes(None) | attributes | counts
        with blame(f"{operator} {name!r}"):
            op = find(operator).parse(attributes).holding(graphs)
            return self._kind(output_entries(operator_node(op, name, attributes, self.inputs)))
