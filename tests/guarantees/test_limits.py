"""Sizes at and past the limits, memory that runs out, and calls that come too late."""

import copy
import gc
import json
import pickle
import resource
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support.processes import in_own_process
from support.serving import Model

import addback as mx
from addback.executor.nodes import node

nd, S = mx.nd, mx.sym

TOO_LARGE = {
    "rank 33.*limit of 32": {
        "zeros": lambda: nd.zeros((1,) * 33),
        "reshape": lambda: nd.ones(1).reshape((1,) * 33),
        "expand_dims": lambda: nd.ones((1,) * 32).expand_dims(0),
        "new axis": lambda: nd.ones((1,) * 32)[None],
        "take": lambda: nd.take(nd.ones((1,) * 17), nd.zeros((1,) * 17)),
        "infer_shape": lambda: S.relu(S.var("x")).infer_shape(x=(1,) * 33),
        "bind": lambda: S.relu(S.var("x")).simple_bind(mx.cpu(), x=(1,) * 33),
    },
    r"limit of 2\*\*48 elements": {
        "empty": lambda: nd.empty((2**24, 2**24 + 1)),
        "a product that wraps": lambda: nd.zeros((2**32, 2**32)),
        "arange": lambda: nd.arange(2**60),
        "eye": lambda: nd.eye(2**30),
        "tile": lambda: nd.tile(nd.ones((2, 2)), reps=(2**31, 2**31)),
        "repeat": lambda: nd.repeat(nd.ones(4), repeats=2**62),
        "broadcast_to": lambda: nd.ones((1, 1)).broadcast_to((2**40, 2**40)),
        "one_hot": lambda: nd.one_hot(nd.ones(4), 2**62),
        "uniform": lambda: nd.random.uniform(shape=(2**40, 2**40)),
        "bind": lambda: S.relu(S.var("x")).simple_bind(mx.cpu(), x=(2**40, 2**40)),
    },
}


@pytest.mark.parametrize(("limit", "way"), [(k, way) for k in TOO_LARGE for way in TOO_LARGE[k]])
def test_a_shape_past_a_limit_is_refused_by_name(limit, way):
    with pytest.raises(mx.MXNetError, match=limit):
        TOO_LARGE[limit][way]()


def test_the_highest_rank_computes_and_is_saved(tmp_path):
    values = np.arange(12, dtype="float32").reshape((2, 3, *[1] * 29, 2))
    x = nd.array(values)
    x.attach_grad()
    with mx.autograd.record():
        y = nd.relu(nd.concat(x, x, dim=1).T * 2).sum(axis=0)
    y.backward()
    nd.save(tmp_path / "y.params", [y, x.grad])
    total, grad = nd.load(tmp_path / "y.params")
    assert_array_equal(total.asnumpy(), 2 * np.concatenate([values, values], 1).T.sum(0))
    assert_array_equal(grad.asnumpy(), 4 * (values > 0))


def chain(start, length):
    for _ in range(length):
        start = start + 1
    return start


def test_a_graph_deeper_than_pythons_stack_runs():
    depth = sys.getrecursionlimit() + 200
    net = pickle.loads(pickle.dumps(copy.deepcopy(chain(S.var("x"), depth))))
    executor = S.load_json(net.tojson()).simple_bind(mx.cpu(), x=(1,))
    assert executor.forward(is_train=True)[0].asscalar() == depth
    executor.backward(nd.ones(1))
    x = nd.zeros(1)
    x.attach_grad()
    with mx.autograd.record():
        y = chain(x, depth)
    y.backward()
    assert executor.grad_dict["x"].asscalar() == x.grad.asscalar() == 1


def test_a_file_with_too_many_nodes_is_refused_before_one_is_read():
    with pytest.raises(mx.MXNetError, match="limit of 1,000,000 nodes"):
        S.load_json(json.dumps({"nodes": [0] * 1_000_001}))


def test_a_graph_with_too_many_nodes_is_neither_bound_nor_saved(monkeypatch):
    monkeypatch.setattr(node, "MAX_NODES", 10)
    largest = chain(S.var("x"), 9)
    assert S.load_json(largest.tojson()).eval(x=nd.zeros(1))[0].asscalar() == 9
    for use in (S.Symbol.tojson, lambda net: net.simple_bind(mx.cpu(), x=(1,))):
        with pytest.raises(mx.MXNetError, match="limit of 10 nodes"):
            use(largest + 1)


def nested_graph(depth):
    """A graph file whose brackets are `depth` deep, apart from many in a string."""
    text = S.var('\\"[{' * 200).tojson().rstrip().removesuffix("}")
    return f'{text}, "note": {"[" * (depth - 1)}{"]" * (depth - 1)}}}'


@in_own_process
def test_json_nesting_has_a_limit_whatever_pythons_is():
    sys.setrecursionlimit(10**8)
    assert len(S.load_json(nested_graph(100)).list_arguments()) == 1
    for depth in (101, 500_000):
        with pytest.raises(mx.MXNetError, match=r"nested too deeply.*limit of 100"):
            S.load_json(nested_graph(depth))


def limit_memory(room):
    """As `ulimit -v` does, leave `room` bytes beyond those that are mapped now."""
    mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (mapped + room, resource.RLIM_INFINITY))


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@in_own_process
def test_running_out_of_memory_is_an_error_that_changes_nothing():
    size = 2**26
    large, kept = nd.empty(size), nd.ones(1)
    wide = S.broadcast_to(S.var("x"), shape=(size,))
    executor = S.sum(S.sort(wide)).bind(mx.cpu(), {"x": kept})
    ways = {
        "zeros": lambda: nd.zeros(size),
        "a result": lambda: large + 1,
        "a reference's temporary": lambda: nd.nanprod(large, out=kept),
        "a sampler's temporary": lambda: nd.random.normal(shape=size, out=large),
        "asnumpy": large.asnumpy,
        "np.asarray": lambda: np.asarray(large),
        "pickle": lambda: pickle.dumps(large),
        "array": lambda: nd.array(range(size)),
        "an index": lambda: large[large],
        "an overlapping assignment": lambda: large.__setitem__(np.s_[1:], large[:-1]),
        "attach_grad": large.attach_grad,
        "bind": lambda: wide.simple_bind(mx.cpu(), x=(1,)),
        "the arena": executor.forward,
    }
    nd.zeros(size, out=large)
    nd.random.normal()
    limit_memory(2**27)
    outcomes = {}
    for name, way in ways.items():
        try:
            outcomes[name] = type(way())
        except (mx.MXNetError, MemoryError) as error:
            if not (isinstance(error, mx.MXNetError) and "out of memory" in str(error)):
                outcomes[name] = repr(error)
    assert not outcomes, outcomes
    assert kept.asscalar() == 1
    limit_memory(2**31)
    assert executor.forward()[0].asscalar() == size


def test_arrays_outlive_their_executor():
    model = Model()
    executor = model.symbol.simple_bind(mx.cpu(), data=model.request(0)[0].shape)
    executor.copy_params_from(model.weights, model.weights, allow_extra_params=True)
    output = executor.forward(is_train=True, data=model.request(0)[0])[0]
    executor.backward(output)
    held = [output, output[1], np.from_dlpack(output), *executor.grad_arrays, *executor.aux_arrays]
    before = [np.array(array) for array in held]
    del executor, output
    gc.collect()
    litter = [nd.full(values.shape, np.nan) for values in before * 4]
    for array, values in zip(held, before):
        assert_array_equal(np.array(array), values)
    assert all(np.isnan(array.asnumpy()).all() for array in litter)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@in_own_process
def test_threads_without_room_for_their_stacks_are_an_error():
    x = nd.array(np.ones((300, 300)))
    limit_memory(2**27)
    mx.set_num_threads(1000)
    with pytest.raises(mx.MXNetError, match=r"out of memory.*stacks of 1000 threads"):
        nd.relu(x)
    mx.set_num_threads(2)
    assert (nd.dot(x, x).asnumpy() == 300).all()


def test_backward_needs_a_forward():
    executor = S.square(S.var("x")).simple_bind(mx.cpu(), x=(2,))
    with pytest.raises(mx.MXNetError, match="forward before"):
        executor.backward(nd.ones(2))
    x = nd.ones(2)
    x.attach_grad()
    with pytest.raises(mx.MXNetError, match="nothing to differentiate"):
        (x * x).backward()


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@in_own_process
def test_argmax_and_adding_to_bytes_need_no_large_copy():
    x, pixels = nd.zeros(2**24), nd.ones(2**23, dtype="uint8")
    x[5] = 1
    limit_memory(2**25)
    assert (x.argmax(axis=0).asscalar(), x.argmin(axis=0).asscalar()) == (5, 0)
    pixels += 300
    assert pixels[-1].asscalar() == 301 % 256


@pytest.mark.large
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
@in_own_process
def test_more_elements_than_an_int32_counts(dtype):
    size, mark = 2**31 + 2**10, 2**31 + 2**8  # float32 holds both exactly
    limit_memory(9 * 2**30)  # so no step may copy the float32 array
    x = nd.ones(size, dtype=dtype)
    x[mark] = 2
    x += x
    x += 1
    assert x[mark - 1 : mark + 2].asnumpy().tolist() == [3, 5, 3]
    assert nd.slice(x, begin=mark, end=size, step=2**9).asnumpy().tolist() == [5, 3]
    indices = nd.array([0, mark, size - 1], dtype="int64")
    assert x[indices].asnumpy().tolist() == nd.take(x, indices).asnumpy().tolist() == [3, 5, 3]
    assert x.sum().asscalar() == np.int64(3 * size + 2).astype(dtype)
    assert (x.min().asscalar(), x.max().asscalar()) == (3, 5)
    if dtype == "float32":
        assert x.argmax(axis=0).asscalar() == mark
    else:
        with pytest.raises(mx.MXNetError, match=f"cannot hold the index {mark}"):
            x.argmax(axis=0)
