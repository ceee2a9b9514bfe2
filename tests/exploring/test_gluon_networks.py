"""Random networks, run eagerly, hybridized and exported, against the float64 interpreter."""

from tempfile import TemporaryDirectory

import numpy as np
from exploring.graphs import graphs
from exploring.interpreter import interpret, walk
from exploring.test_graphs import EARLIER_GRADIENT, as_arrays, assert_within
from hypothesis import given, settings
from hypothesis import strategies as st
from support.relevance import note_relevant, relevant_in

import addback as mx
from addback.ops.registry import find

some_examples = settings(max_examples=max(1, settings.default.max_examples // 8))


class Network(mx.gluon.HybridBlock):
    """Calls a graph's operators through `F`. Each variable but "data" is a parameter."""

    def __init__(self, symbol, values):
        super().__init__(prefix="")
        self.symbol = symbol
        for name, x in values.items():
            if name != "data":
                setattr(self, name, self.params.get(name, shape=x.shape, dtype=x.dtype))
                self.params[name].set_data(x)

    def hybrid_forward(self, F, data, **parameters):
        def apply(name, attributes, inputs):
            results = getattr(F._internal if name[0] == "_" else F, name)(*inputs, **attributes)
            count = len(find(name).parse(attributes).output_names())
            return [results[i] for i in range(count)] if count > 1 else [results]

        return walk(self.symbol, parameters | {"data": data}, apply)


def three_ways(graph, values):
    eager, hybridized = Network(graph.symbol, values), Network(graph.symbol, values)
    hybridized.hybridize()
    hybridized(*as_arrays([values["data"]]))
    with TemporaryDirectory() as folder:
        hybridized.export(f"{folder}/net")
        files = f"{folder}/net-symbol.json", "data", f"{folder}/net-0000.params"
        exported = mx.gluon.SymbolBlock.imports(*files)
    return {"eager": eager, "hybridized": hybridized, "exported": exported}


def listed(outputs):
    return outputs if isinstance(outputs, list) else [outputs]


def compare(way, expected, found):
    for name in sorted(found.keys() & expected.keys()):
        assert_within(f"{name}, {way},", found[name], *expected[name])


def named(outputs):
    return {f"output {index}": y for index, y in enumerate(outputs)}


@relevant_in(0.5)
@some_examples
@given(graphs(), st.booleans(), st.sampled_from([1, 2]))
def test_gradients_of_one_or_two_calls(graph, training, calls):
    rng = np.random.default_rng(graph.seed)
    values, heads = graph.variables(rng), graph.head_gradients(rng)
    states = graph.symbol.list_auxiliary_states()
    requests = {name: req for name, req in graph.requests.items() if req != "null"}
    requests = requests or {"data": "write"}
    calls = 1 if training and states else calls  # the interpreter moves the statistics once
    expected = interpret(graph.symbol, values, training, heads, list(requests))
    note_relevant("gradient of data" in expected)
    for name, req in requests.items():
        if (label := f"gradient of {name}") in expected:
            numbers, tolerance = expected[label]
            expected[label] = EARLIER_GRADIENT * (req == "add") + calls * numbers, calls * tolerance

    with mx.kernels.prefer(*graph.preferred):
        for way, net in three_ways(graph, values).items():
            (data,) = as_arrays([values["data"]])
            if "data" in requests:
                data.attach_grad(requests["data"])
            for name, parameter in net.params.items():
                parameter.grad_req = requests.get(name, "null")
            arrays = {name: x.data() for name, x in net.params.items()} | {"data": data}
            for name in requests:
                arrays[name].grad[:] = EARLIER_GRADIENT
            with mx.autograd.record(train_mode=training):
                outputs = [y for _ in range(calls) for y in listed(net(data))]
            on_tape = [(y, x) for y, x in zip(outputs, as_arrays(heads * calls)) if y._origin]
            mx.autograd.backward(*map(list, zip(*on_tape)), train_mode=training)
            gradients = {f"gradient of {name}": arrays[name].grad for name in requests}
            compare(way, expected, named(outputs) | {n: arrays[n] for n in states} | gradients)


def assign(parameter, x):
    parameter.data()[:] = x


def replace(parameter, x):
    parameter.reset_ctx(mx.cpu())  # which makes a new array
    parameter.set_data(x)


@relevant_in(0.5)
@some_examples
@given(graphs())
def test_inference_follows_changing_parameters(graph):
    rng = np.random.default_rng(graph.seed)
    values = graph.variables(rng)
    with mx.kernels.prefer(*graph.preferred):
        networks = three_ways(graph, values)
        for change in (mx.gluon.Parameter.set_data, assign, replace):
            changed = {name: x for name, x in graph.variables(rng).items() if rng.random() < 0.7}
            values |= changed
            expected = interpret(graph.symbol, values, False)
            note_relevant("output 0" in expected)
            for way, net in networks.items():
                for name in changed.keys() - {"data"}:
                    change(net.params[name], changed[name])
                compare(way, expected, named(listed(net(*as_arrays([values["data"]])))))
