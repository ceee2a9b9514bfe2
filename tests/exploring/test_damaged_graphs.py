"""A damaged graph file loads, infers, binds and runs, or raises MXNetError on the way."""

import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import addback as mx
from addback.ops.registry import REGISTRY, find

from ..ops.cases import all_cases
from .damage import answers_within_limits, damaged

pytestmark = pytest.mark.filterwarnings("ignore:Cannot decide")

CASES = all_cases()
ONE_EACH = {case.op: case for case in CASES}
NUMBERS = ["0", "-1", "1", "2", "3", "-2", "-7", "33", "100000", str(2**31), str(2**62)]
TEXTS = [*NUMBERS, "", "None", "()", "True", "False", "nan", "inf", "1e39", "0.5", "int8", "\ud800"]
STRANGERS = [None, True, -1, 0, 1, 2**70, 0.5, "", "null", "\ud800", [], [[]], [0, 0], {}, {"": 0}]
RUNNABLE = 10_000  # elements; a graph may rightly ask for more than a test can give

find("_npi_add")  # loads the operators of NumPy mode, whichever tests came before
OPERATORS = sorted(REGISTRY)


def graph_of(case):
    """The case as a graph file's content, whose variables declare their shapes and dtypes."""
    op = find(case.op)
    inputs = case.draw(np.random.default_rng(0))
    variables = [mx.sym.var(f"x{i}", shape=x.shape, dtype=x.dtype) for i, x in enumerate(inputs)]
    function = getattr(mx.sym._internal if op.name.startswith("_") else mx.sym, op.name)
    return json.loads(function(*variables, name="node", **case.attrs).tojson())


def spellings(text):
    """What may stand in place of an attribute's text: anything, or the tuple slightly changed."""
    items = [item for item in text.strip("()").split(",") if item]
    changed = [[*items[:i], new, *items[i + 1 :]] for i in range(len(items) + 1) for new in NUMBERS]
    changed += [items[1:], items * 2, *([new] * len(items) for new in NUMBERS)]
    return TEXTS + [f"({','.join(each)})" for each in changed]


def places(tree):
    """Every container in a JSON value, with each of its keys."""
    for key in tree if isinstance(tree, dict) else range(len(tree)):
        yield tree, key
        if isinstance(tree[key], dict | list):
            yield from places(tree[key])


def use(text):
    """The outputs of the graph, or None if it is refused or too large to run."""
    symbol = outputs = None
    with answers_within_limits():
        loaded = mx.sym.load_json(text)
        assert mx.sym.load_json(loaded.tojson()).list_outputs() == loaded.list_outputs()
        loaded.infer_shape_partial()
        loaded.infer_type()
        shapes = loaded.get_internals().infer_shape()[1]
        if shapes and all(math.prod(size or 1 for size in s) <= RUNNABLE for s in shapes):
            symbol = loaded
    if symbol is not None:
        # Small results can rightly take much room: think of a huge padding with a huge stride.
        with answers_within_limits(may_exhaust_memory=True):
            executor = symbol.simple_bind(mx.cpu())
            for array in executor.arg_arrays:
                array[:] = 1
            outputs = executor.forward()
            executor.backward(executor.forward(is_train=True))
    return outputs


@pytest.mark.parametrize(
    ("key", "expected"), [(":,@,@", (2, 2**40, 5)), ("@,:,@", (2**40, 5, 3)), ("1,@,@", (2**40, 5))]
)
def test_inference_does_not_visit_the_elements_of_an_index(key, expected):
    shapes = {"x": (2, 3, 4), "i": (2**40, 1), "j": (5,)}
    symbol = mx.sym._internal._index(*map(mx.sym.var, shapes), key_text=key)
    assert symbol.infer_shape(**shapes)[1] == [expected]


@given(st.sampled_from(CASES), st.data())
def test_attributes(case, data):
    graph = graph_of(case)
    *variables, node = graph["nodes"]
    node.setdefault("attrs", {})
    known = [(node["attrs"], name) for name in find(case.op).fields() or ["__library__"]]
    known += [(x["attrs"], name) for x in variables for name in ("__shape__", "__dtype__")]
    for _ in range(data.draw(st.integers(1, 2))):
        attrs, name = known[data.draw(st.integers(0, len(known) - 1))]
        attrs[name] = data.draw(st.sampled_from(spellings(attrs.get(name, "(1,1)"))))
    use(json.dumps(graph))


@given(st.sampled_from(CASES), st.data())
def test_structure(case, data):
    graph = graph_of(case)
    graph["nodes"][-1]["op"] = data.draw(st.just(case.op) | st.sampled_from(OPERATORS))
    found = list(places(graph))
    container, key = found[data.draw(st.integers(0, len(found) - 1))]
    if data.draw(st.booleans()):
        container[key] = data.draw(st.sampled_from(STRANGERS))
    else:
        del container[key]
    use(json.dumps(graph))


@given(st.sampled_from(CASES), st.data())
def test_bytes(case, data):
    use(data.draw(damaged(json.dumps(graph_of(case)).encode())).decode(errors="surrogateescape"))


FLOAT_ATTRIBUTES = [
    (op, name)
    for op in ONE_EACH
    for name, field in find(op).fields().items()
    if "float" in str(field.annotation)
]


@pytest.mark.parametrize(("op", "name"), FLOAT_ATTRIBUTES)
def test_float_attributes_that_are_not_finite(op, name):
    for text in ("nan", "inf", "-inf", "1e30"):
        graph = graph_of(ONE_EACH[op])
        graph["nodes"][-1].setdefault("attrs", {})[name] = text
        use(json.dumps(graph))


def test_undamaged_graphs_get_as_far_as_running():
    """Otherwise their damage would never meet the executor."""
    names = sorted({op for op, _ in FLOAT_ATTRIBUTES})
    assert names
    assert [op for op in names if not use(json.dumps(graph_of(ONE_EACH[op])))] == []
