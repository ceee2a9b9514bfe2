"""Random graphs: executors, their plans and autograd, against a float64 interpreter."""

import numpy as np
from exploring.graphs import Graph, graphs
from exploring.interpreter import interpret, walk
from hypothesis import example, given, settings
from hypothesis import strategies as st
from support.plans import padding_faults, plan_faults, poison_memory
from support.relevance import note_relevant, relevant_in

import addback as mx
from addback.executor.compiler.pipeline import Mode
from addback.ndarray.invoke import call
from addback.testing.guards import guarded, memory_faults, poison

EARLIER_GRADIENT = 0.5

some_examples = settings(max_examples=max(1, settings.default.max_examples // 4))


class Bound:
    """A graph's arrays in their layouts, between guards."""

    def __init__(self, graph):
        self.graph, self.rng = graph, np.random.default_rng(graph.seed)
        self.values = graph.variables(self.rng)
        self.placed = {
            name: guarded(x, graph.layouts[name][0], is_input=True)
            for name, x in self.values.items()
        }
        self.arrays = {name: placed.array for name, placed in self.placed.items()}
        self.grads, self.states = {}, graph.symbol.list_auxiliary_states()
        for name, req in graph.requests.items():
            x = self.values[name]
            old = poison(x.shape, x.dtype) if req == "write" else np.full_like(x, EARLIER_GRADIENT)
            self.placed[f"gradient of {name}"] = placed = guarded(old, graph.layouts[name][1])
            self.grads[name] = placed.array

    def executor(self):
        args = {name: self.arrays[name] for name in self.graph.requests}
        states = {name: self.arrays[name] for name in self.states}
        with mx.kernels.prefer(*self.graph.preferred):
            return self.graph.symbol.bind(mx.cpu(), args, self.grads, self.graph.requests, states)

    def change_some_variables(self):
        self.values |= {name: self.arrays[name].asnumpy() for name in self.states}
        for name, x in self.graph.variables(self.rng).items():
            if self.rng.random() < 0.5:
                self.arrays[name][:] = self.values[name] = x

    def expect(self, training, heads=(), trained=()):
        expected = interpret(self.graph.symbol, self.values, training, heads, trained)
        # The interpreter leaves out what rounding near a kink or a tie could change.
        note_relevant(("gradient of data" if heads else "output 0") in expected)
        return expected

    def compare(self, expected, outputs, backward_count=0):
        found = {f"output {index}": y for index, y in enumerate(outputs)}
        found |= {name: self.arrays[name] for name in self.states}
        for name, array in found.items():
            if name in expected:
                assert_within(name, array, *expected[name])
        for name, req in self.graph.requests.items() if backward_count else ():
            label = f"gradient of {name}"
            if req != "null" and label in expected:
                numbers, tolerance = expected[label]
                if req == "add":
                    numbers = EARLIER_GRADIENT + backward_count * numbers
                    tolerance *= backward_count
                assert_within(label, self.grads[name], numbers, tolerance)

    def assert_nothing_else_changed(self):
        """Arguments, unwanted gradients, the guards around all arrays, and their padding."""
        wanted = [f"gradient of {n}" for n, req in self.graph.requests.items() if req != "null"]
        for name, placed in self.placed.items():
            if name in wanted or name in self.states:
                placed.expect("write", placed.array.asnumpy(), 0)
            elif name in self.values:
                placed.expect("write", self.values[name], 0)
        assert list(memory_faults(self.placed)) == []


def assert_within(name, array, numbers, tolerance):
    assert array.shape == numbers.shape, name
    error = abs(array.asnumpy() - numbers).max()
    assert error <= tolerance, f"{name} is off by {error:.3g}; rounding explains {tolerance:.3g}"


def checked_plan(executor, mode):
    """The plan of a mode. Its arena is filled with NaN, to expose a read of what is not written."""
    plan = executor._function(mode).plan()
    assert plan_faults(plan, executor) == [], plan
    poison_memory(executor, plan)
    return plan


def as_arrays(values):
    return [mx.nd.array(x, dtype=x.dtype) for x in values]


def overwritten_view():
    """tanh may take over the reordered copy behind a Flatten, which a second one must not reuse."""
    data = mx.sym.var("data", shape=(2, 3, 4, 4), dtype="float32")
    symbol = mx.sym.tanh(mx.sym.flatten(data)) + mx.sym.flatten(data)
    return Graph(symbol, {"data": "write"}, {"data": ("channels last", "default")}, (), 0)


@relevant_in(0.5)
@some_examples
@given(graphs(), st.sampled_from([True, True, False]))
@example(overwritten_view(), True)
def test_forward_and_backward_twice(graph, training):
    bound = Bound(graph)
    executor, heads = bound.executor(), graph.head_gradients(bound.rng)
    trained = [name for name, req in graph.requests.items() if req != "null"]
    expected = bound.expect(training, heads, trained)
    plan = checked_plan(executor, Mode(training, bool(trained)))
    bound.compare(expected, executor.forward(is_train=training))
    for count in (1, 2):
        executor.backward(as_arrays(heads))
        bound.compare(expected, executor.outputs, count)
    assert padding_faults(plan, executor) == []
    bound.assert_nothing_else_changed()


@relevant_in(0.5)
@some_examples
@given(graphs(), st.sampled_from([(False, False), (False, True, False)]))
def test_forward_follows_changing_variables(graph, modes):
    bound = Bound(graph._replace(requests=dict.fromkeys(graph.requests, "null")))
    executor = bound.executor()
    for training in modes:
        bound.change_some_variables()
        expected, plan = bound.expect(training), checked_plan(executor, Mode(training, False))
        bound.compare(expected, executor.forward(is_train=training))
        assert padding_faults(plan, executor) == []
    bound.assert_nothing_else_changed()


@relevant_in(0.5)
@some_examples
@given(graphs(), st.booleans())
def test_autograd(graph, training):
    bound = Bound(graph._replace(requests=graph.requests | {"data": "write"}))
    heads = graph.head_gradients(bound.rng)
    expected = bound.expect(training, heads)
    for name, req in bound.graph.requests.items():
        mx.autograd.mark_variables([bound.arrays[name]], [bound.grads[name]], req)

    def apply(name, attributes, inputs):
        results = call(mx.nd.NDArray, name, *inputs, **attributes)
        return results if isinstance(results, list) else [results]

    with mx.kernels.prefer(*graph.preferred):
        with mx.autograd.record(train_mode=training):
            outputs = walk(graph.symbol, bound.arrays, apply)
        mx.autograd.backward(outputs, as_arrays(heads), train_mode=training)
    bound.compare(expected, outputs, backward_count=1)
    bound.assert_nothing_else_changed()
