"""Random branching graphs, and how each is to be bound."""

import itertools
import json
import math
from typing import NamedTuple

import numpy as np
from exploring.graph_layers import CHANNELS, LAYERS, Site
from hypothesis import strategies as st

import addback as mx
from addback.testing.guards import LAYOUTS, SPARSE, thinned

S = mx.sym
MAX_ELEMENTS = 5000  # of a value that further layers build on
LIBRARIES = ("native", "onednn", "numpy")


class Value(NamedTuple):
    symbol: S.Symbol
    shape: tuple[int, ...]
    dtype: np.dtype


class Graph(NamedTuple):
    symbol: S.Symbol
    requests: dict[str, str]
    layouts: dict[str, tuple[str, str]]  # of each variable, and of its gradient
    preferred: tuple[str, ...]
    seed: int

    def __repr__(self):
        graph = json.loads(self.symbol.tojson())
        lines = [
            f"{index}: {node['op']} {node['name']} {[entry[:2] for entry in node['inputs']]} "
            f"{node.get('attrs', '')} {self.requests.get(node['name'], '')} "
            f"{self.layouts.get(node['name'], '')}"
            for index, node in enumerate(graph["nodes"])
        ]
        return "\n".join([*lines, f"heads {graph['heads']} {self.preferred} seed {self.seed}"])

    def variables(self, rng):
        """Values for the arguments and states that keep activations near 1."""
        shapes, _, state_shapes = self.symbol.infer_shape()
        dtypes, _, state_dtypes = self.symbol.infer_type()
        values = {}
        for name, shape, dtype in zip(self.symbol.list_arguments(), shapes, dtypes):
            fan_in = 1 if name == "data" else math.prod(shape[1:])
            values[name] = (rng.standard_normal(shape) / math.sqrt(fan_in)).astype(dtype)
            if self.layouts[name][0] in SPARSE and name.startswith("argument"):
                values[name] = thinned(values[name])
        states = zip(self.symbol.list_auxiliary_states(), state_shapes, state_dtypes)
        return values | {n: rng.uniform(0.5, 1.5, shape).astype(d) for n, shape, d in states}

    def head_gradients(self, rng):
        outputs = zip(self.symbol.infer_shape()[1], self.symbol.infer_type()[1])
        return [rng.standard_normal(shape).astype(dtype) for shape, dtype in outputs]


def _typed(symbol):
    return Value(symbol, symbol.infer_shape()[1][0], np.dtype(symbol.infer_type()[1][0]))


@st.composite
def graphs(draw):
    # Layers take many small decisions, which a drawn generator makes fast and evenly.
    def picker():
        rng = np.random.default_rng(draw(st.integers(0, 2**32)))
        return lambda *options: options[rng.integers(len(options))]

    numbers, pick = itertools.count(), picker()
    shape = pick(2, 1, 3), pick(*CHANNELS), pick(4, 1, 5, 8), pick(4, 1, 5, 9)
    dtype = pick(*["float32"] * 10, "float64", "float16")
    # A node that names its library is never fused, so many graphs name none.
    libraries = draw(st.sampled_from([(None,), (None, None, *LIBRARIES)]))
    values, unread = [_typed(S.var("data", shape=shape, dtype=dtype))], {0}
    with mx.name.NameManager():
        for kind in draw(st.lists(st.sampled_from(list(LAYERS)), min_size=2, max_size=10)):
            pick = picker()
            index = pick(len(values) - 1, pick(*range(len(values))))
            x = values[index]
            y = pick(*[value for value in values if value[1:] == x[1:]])

            def variable(shape, dtype=x.dtype):
                return S.var(f"argument{next(numbers)}", shape=shape, dtype=dtype)

            library = pick(*libraries)
            with mx.AttrScope(**{"__library__": library} if library else {}):
                result = _typed(LAYERS[kind](Site(x.symbol, y.symbol, *x[1:], pick, variable)))
            if math.prod(result.shape) <= MAX_ELEMENTS:
                unread = unread - {index} | {len(values)}
                values.append(result)

    heads, pick = [values[index].symbol for index in sorted(unread)], picker()
    inner = list(S.Group(heads).get_internals())
    states = S.Group(heads).list_auxiliary_states()
    inner = [value for value in inner if value.name not in states]
    for _ in range(draw(st.integers(0, 3))):
        heads.insert(pick(0, len(heads)), pick(pick(*heads), pick(*inner), pick(*inner)))
    symbol = S.Group(heads)

    requests = draw(
        st.sampled_from([["write"], ["write", "add", "null"], ["add"], ["write", "null"]])
    )
    layouts = draw(st.sampled_from([["default"], LAYOUTS, ["default", *SPARSE]]))
    return Graph(
        symbol,
        {name: pick(*requests) for name in symbol.list_arguments()},
        {name: (pick(*layouts), pick(*layouts)) for name in symbol.list_inputs()},
        draw(st.sampled_from([(), (), ("onednn",), ("native", "numpy")])),
        draw(st.integers(0, 2**32)),
    )
