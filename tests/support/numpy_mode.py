"""Comparing a function of `mx.np` with NumPy's, in every way in which it can be called."""

import numpy as np
from numpy.testing import assert_allclose

import addback as mx

TOLERANCES = {"float16": 2e-2, "float32": 1e-4, "float64": 1e-9}


def as_list(results):
    return list(results) if isinstance(results, list | tuple) else [results]


def assert_same(found, expected, dtype=None):
    expected = np.asarray(expected)
    assert found.shape == expected.shape
    assert dtype is None or found.dtype == dtype
    tolerance = TOLERANCES.get(np.dtype(found.dtype).name, 0)
    assert_allclose(found.asnumpy().astype(float), expected.astype(float), tolerance, tolerance)


def check(compute, *arrays, dtype=None, has_gradient=True, in_graphs=True, takes_out=False):
    """`compute(np, *operands)` gives NumPy's results on arrays, and in a graph after JSON.

    For float64 operands, the gradients of both must match NumPy's finite differences. With
    `takes_out`, `compute` passes on the keywords `out` and `req`.
    """
    expected = as_list(compute(np, *arrays))
    operands = [mx.np.array(x, x.dtype) for x in arrays]
    found = as_list(compute(mx.np, *operands))
    for y, wanted in zip(found, expected, strict=True):
        assert type(y) is mx.np.ndarray
        assert_same(y, wanted, dtype)
    if takes_out:
        _check_requests(compute, operands, found[0])
    is_smooth = has_gradient and all(y.dtype == np.float64 for y in found)
    varied = [i for i, x in enumerate(arrays) if is_smooth and x.dtype == np.float64]
    heads = [np.random.default_rng(i).uniform(-1, 1, y.shape) for i, y in enumerate(found)]
    slopes = {i: _differences(compute, arrays, i, heads) for i in varied}
    heads = [mx.np.array(head, "float64") for head in heads]
    if in_graphs:
        _check_graph(compute, operands, expected, heads, slopes)
    if varied:
        for i in varied:
            operands[i].attach_grad()
        with mx.autograd.record():
            outputs = as_list(compute(mx.np, *operands))
        mx.autograd.backward(outputs, heads)
        for i in varied:
            assert_allclose(operands[i].grad.asnumpy(), slopes[i], 1e-5, 1e-6)


def _check_requests(compute, operands, result):
    values, ones = result.asnumpy(), np.ones(result.shape, result.dtype)
    for req, wanted in {"write": values, "add": ones + values, "null": ones}.items():
        out = mx.np.array(ones, ones.dtype)
        compute(mx.np, *operands, out=out, req=req)
        assert_same(out, wanted)


def _check_graph(compute, operands, expected, heads, slopes):
    variables = [mx.sym.var(f"x{i}").as_np_ndarray() for i in range(len(operands))]
    with mx.np_shape():
        graph = mx.sym.load_json(mx.sym.Group(as_list(compute(mx.sym.np, *variables))).tojson())
        used = [i for i in range(len(operands)) if f"x{i}" in graph.list_arguments()]
        grads = {f"x{i}": mx.nd.ones(slopes[i].shape, dtype="float64") for i in used if i in slopes}
        given = {f"x{i}": operands[i].as_nd_ndarray() for i in used}
        executor = graph.bind(mx.cpu(), given, grads, "add")
        for y, wanted in zip(executor.forward(is_train=True), expected, strict=True):
            assert_same(y, wanted)
        if grads:
            executor.backward([head.as_nd_ndarray() for head in heads])
    for name, grad in grads.items():
        assert_allclose(grad.asnumpy(), 1 + slopes[int(name[1:])], 1e-5, 1e-6)


def _differences(compute, arrays, which, heads, step=1e-6):
    def total(at, shift):
        moved = arrays[which].copy()
        moved[at] += shift
        results = as_list(compute(np, *arrays[:which], moved, *arrays[which + 1 :]))
        return sum((y * head).sum() for y, head in zip(results, heads))

    slopes = np.zeros(arrays[which].shape)
    for at in np.ndindex(slopes.shape):
        slopes[at] = (total(at, step) - total(at, -step)) / (2 * step)
    return slopes
