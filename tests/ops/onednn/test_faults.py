"""Calls on which one of oneDNN's kernels is wrong, so that another must be chosen."""

import numpy as np
import pytest
from support.native import Problem, Run, forced, kernels_of

import addback as mx
from addback.core.spec import Spec
from addback.ops.lowering import transfer

S = mx.sym

# The data's shape, the window, and the numbers of filters and groups.
WEIGHT_GRADIENTS = {
    "strided 1x1, 1-D": ((3, 3, 48), {"kernel": (1,), "stride": (3,)}, 3, 1),
    "strided 1x1": ((3, 6, 12, 12), {"kernel": (1, 1), "stride": (3, 3)}, 6, 2),
    "the stem of a video network": (
        (1, 3, 5, 9, 9),
        {"kernel": (7, 7, 7), "stride": (2, 2, 2), "pad": (3, 3, 3)},
        16,
        1,
    ),
    "a short, dilated depth": (
        (2, 34, 3, 4, 5),
        {"kernel": (3, 2, 1), "stride": (2, 1, 2), "pad": (2, 0, 1), "dilate": (2, 2, 1)},
        10,
        2,
    ),
    "wide padding, 1-D": ((2, 16, 70), {"kernel": (41,), "stride": (2,), "pad": (20,)}, 16, 1),
    "wide padding, grouped": (
        (1, 32, 3, 70),
        {"kernel": (1, 31), "stride": (1, 2), "pad": (0, 15)},
        32,
        2,
    ),
}


@pytest.mark.parametrize("run", [Run(1), Run(2, ("add",)), Run(5, ("add", "write"))])
@pytest.mark.parametrize("case", WEIGHT_GRADIENTS)
@pytest.mark.parametrize("name", ["Convolution", "Deconvolution"])
def test_our_weight_gradient_stands_in(name, case, run):
    shape, window, filters, groups = WEIGHT_GRADIENTS[case]
    attributes = window | {"num_group": groups, "no_bias": False}
    symbol = S.Convolution(S.var("data"), num_filter=filters, **attributes)
    if name == "Deconvolution":
        filters, shape = shape[1], symbol.infer_shape(data=shape)[1][0]
        symbol = S.Deconvolution(S.var("data"), num_filter=filters, **attributes)
    problem = Problem(symbol, shape)
    with forced(run.threads), mx.kernels.prefer("onednn"):
        executor = problem.check_executor(run, 1e-5)
    assert ("native", "direct") in kernels_of(executor, name)


@pytest.mark.parametrize("run", [Run(3, layout="byte range"), Run(16, ("add",), "byte range")])
@pytest.mark.parametrize("transpose_a", [False, True])
def test_a_long_transposed_batch_is_turned_first(transpose_a, run):
    other = S.var("other_weight", shape=(2, 2048 if transpose_a else 5, 7))
    problem = Problem(S.batch_dot(S.var("data"), other, transpose_a=transpose_a), (2, 2048, 5))
    with forced(run.threads), mx.kernels.prefer("onednn"):
        steps = problem.check_executor(run, 1e-5).plan().steps
    assert any(step.kind == "reorder" and "batch_dot" in step.op for step in steps)


def test_offsets_that_might_overflow_32_bits_are_kept_from_onednn():
    assert transfer._suits_onednn(Spec((2**20,)))
    assert not transfer._suits_onednn(Spec((2**29,)))


@pytest.mark.parametrize("run", [Run(1), Run(1, ("add",))])
@pytest.mark.parametrize("has_residual", [False, True])
def test_a_depthwise_result_with_odd_channels_is_added_apart(has_residual, run):
    attributes = {"kernel": (3, 3), "pad": (1, 1), "num_group": 19, "num_filter": 19}
    symbol = S.Convolution(S.var("data"), **attributes)
    problem = Problem(symbol + S.var("residual") if has_residual else symbol, (1, 19, 2, 1))
    with forced(1), mx.kernels.prefer("onednn"):
        problem.check_executor(run, 1e-5)
        if not has_residual:
            problem.check_call(
                lambda *x, **out: mx.nd.Convolution(*x, **attributes, **out), run, 1e-5
            )


@pytest.mark.parametrize("req", ["write", "add"])
def test_the_weight_gradient_of_a_large_batch_is_taken_in_pieces(req):
    symbol = S.Convolution(S.var("data"), kernel=(2,), num_filter=4, num_group=2)
    shapes, [output], _ = symbol.infer_shape(data=(5, 4, 50_000))
    rng = np.random.default_rng(0)  # small integers, whose sums are exact
    head, *args = (mx.nd.array(rng.integers(-3, 4, shape)) for shape in (output, *shapes))

    def gradients(library):
        with mx.kernels.prefer(library):
            executor = symbol.bind(mx.cpu(), args, [x.ones_like() for x in args], req)
        executor.forward(is_train=True)
        executor.backward(head)
        return [grad.asnumpy() for grad in executor.grad_arrays], kernels_of(executor)

    found, kernels = gradients("onednn")
    np.testing.assert_equal(found, gradients("numpy")[0])
    assert ("onednn", "in pieces") in kernels


@pytest.mark.parametrize("library", ["native", "onednn"])
def test_log_softmax_of_short_rows_is_as_exact_as_the_reference(library):
    x = np.random.default_rng(0).uniform(-2, 2, (2000, 5)).astype("float32")
    with mx.kernels.prefer(library):
        found = mx.nd.log_softmax(mx.nd.array(x)).asnumpy()
    wanted = x - np.log(np.exp(x.astype("float64")).sum(1, keepdims=True))
    np.testing.assert_allclose(found, wanted, rtol=0, atol=1e-6)


LONG = 2**20
LONG_SUMS = {
    "two vectors": (S.dot(S.var("data"), S.var("other")), {"data": (LONG,), "other": (LONG,)}),
    "batches of vectors": (
        S.batch_dot(S.var("data"), S.var("other")),
        {"data": (2, 1, LONG), "other": (2, LONG, 1)},
    ),
    "one neuron": (S.FullyConnected(S.var("data"), num_hidden=1), {"data": (LONG, 2)}),
    "a dense layer": (S.FullyConnected(S.var("data"), num_hidden=3), {"data": (LONG // 4, 2)}),
    "a 1-D convolution": (
        S.Convolution(S.var("data"), kernel=(2,), num_filter=2),
        {"data": (1, 2, LONG)},
    ),
}


@pytest.mark.parametrize(("symbol", "shapes"), LONG_SUMS.values(), ids=LONG_SUMS)
def test_long_sums_of_products_keep_their_digits(symbol, shapes):
    def results(dtype):
        types = dict.fromkeys(shapes, dtype)
        executor = symbol.simple_bind(mx.cpu(), type_dict=types, **shapes)
        for array in executor.arg_arrays:
            array[:] = float(np.float32(1.1))
        [output] = executor.forward(is_train=True)
        executor.backward(mx.nd.full(output.shape, float(np.float32(0.7)), dtype=dtype))
        return [x.asnumpy() for x in (output, *executor.grad_arrays)]

    for found, wanted in zip(results("float32"), results("float64")):
        np.testing.assert_allclose(found, wanted, rtol=1e-4)
