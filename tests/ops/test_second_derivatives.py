"""Every case's second derivative is that of its first, or is refused by name."""

import numpy as np
import pytest
from support.sample import Sample

import addback as mx
from addback.ndarray.invoke import invoke
from addback.ops.gradient import _SECOND_RULES, gradient_targets
from addback.ops.registry import find

from .cases import all_cases

# These must have one, as must all elementwise functions.
REQUIRED = {
    *("FullyConnected", "Convolution", "Deconvolution", "Pooling", "Pad", "UpSampling", "dot"),
    *("BatchNorm", "LayerNorm", "InstanceNorm", "softmax", "log_softmax", "norm", "take", "slice"),
}


def array(values):
    return mx.nd.array(values, dtype=values.dtype)


def differentiated(function, weights):
    """The function of the same arrays that sums the gradients of `function`, with weights."""

    def weighted(arrays):
        grads = mx.autograd.grad(function(arrays), arrays, create_graph=True)
        return mx.nd.add_n(*[(grad * array(w)).sum() for grad, w in zip(grads, weights)])

    return weighted


def evaluated(function, values, training=True):
    arrays = list(map(array, values))
    for x in arrays:
        x.attach_grad()
    with mx.autograd.record(training):
        return function(arrays), arrays


def check_gradient(function, values, rng, training=True, length=1e-6):
    """Along one random direction for each array."""
    result, arrays = evaluated(function, values, training)
    result.backward()
    for i, x in enumerate(arrays):
        step = length * rng.uniform(-1, 1, x.shape)
        ahead, behind = (
            evaluated(function, [*values[:i], values[i] + s, *values[i + 1 :]], training)[0]
            for s in (step, -step)
        )
        found = (x.grad.asnumpy() * step).sum() / length
        expected = (ahead - behind).asscalar() / (2 * length)
        noise = 1e-7 * (1 + abs(result.asscalar()))
        np.testing.assert_allclose(
            found, expected, 1e-4, noise, equal_nan=False, err_msg=f"array {i}"
        )


def is_tame(case):
    """Whether it has a derivative, and values on which finite differences are accurate."""
    if not case.inputs or case.no_derivative or "float32" not in case.dtypes:
        return False
    counted = {find(case.op).variadic: len(case.inputs)} if find(case.op).variadic else {}
    places = gradient_targets(find(case.op).parse(counted | case.attrs))
    with np.errstate(all="ignore"):
        drawn = case.draw(np.random.default_rng(0), "float64")
    return bool(places) and all(
        drawn[i].size and drawn[i].dtype == np.float64 and np.abs(drawn[i]).max() < 400
        for i in places
    )


CASES = list(filter(is_tame, all_cases()))


def test_every_second_rule_has_a_case():
    assert set(_SECOND_RULES) <= {case.op for case in CASES}


@pytest.mark.parametrize("case", CASES, ids=str)
def test_second_derivative_is_right_or_refused(case):
    sample, rng = Sample.drawn(case).in_float64(), np.random.default_rng(0)
    places = gradient_targets(sample.op)
    # Given values are often kinks or ties, where finite differences fail.
    values = [sample.inputs[i] + rng.uniform(0.01, 0.04, sample.inputs[i].shape) for i in places]
    values = [np.asarray(x) for x in values]

    def loss(arrays):
        mx.random.seed(0)
        given = dict(zip(places, arrays))
        inputs = [given[i] if i in given else array(x) for i, x in enumerate(sample.inputs)]
        output = invoke(mx.nd.NDArray, sample.op, tuple(inputs))[0].astype("float64")
        # The square makes the gradient that reaches the operator depend on the inputs too.
        scales = np.random.default_rng(1).uniform(0.5, 1, output.shape)
        return (output.square() * array(scales)).sum() + arrays[0].square().sum()

    function = differentiated(loss, [rng.uniform(-1, 1, x.shape) for x in values])
    length = 0.1 if case.op == "_image_to_tensor" else 1e-6  # it is linear, and gives float32
    try:
        check_gradient(function, values, rng, case.training, length)
    except mx.MXNetError as error:
        assert case.op not in REQUIRED
        assert ".elementwise." not in type(sample.op).__module__
        assert "has no second derivative" in str(error) or "has no gradient" in str(error)


@pytest.mark.parametrize("name", ["sigmoid", "tanh", "sin", "arcsinh", "erf", "softmax", "gammaln"])
def test_third_derivative(name):
    rng = np.random.default_rng(0)
    values, weights = [rng.uniform(-0.9, -0.1, (2, 3))], [rng.uniform(-1, 1, (2, 3))]
    first = differentiated(lambda x: getattr(mx.nd, name)(x[0]).square().sum(), weights)
    if name == "gammaln":
        check_gradient(first, values, rng)
        with pytest.raises(mx.MXNetError, match="trigamma has no gradient"):
            check_gradient(differentiated(first, weights), values, rng)
    else:
        check_gradient(differentiated(first, weights), values, rng)


@pytest.mark.parametrize("dtype, tolerance", [("float32", 1e-4), ("float16", 3e-2)])
def test_gradient_penalty_in_narrow_dtypes(dtype, tolerance):
    rng = np.random.default_rng(0)
    shapes = (2, 3, 8, 8), (8, 3, 3, 3), (1, 72)
    values = [rng.normal(0, 0.3, shape).astype("float16") for shape in shapes]

    def penalty(arrays):
        x, filters, weight = arrays
        y = mx.nd.Convolution(x, filters, kernel=(3, 3), num_filter=8, no_bias=True).tanh()
        y = mx.nd.Pooling(y, kernel=(2, 2), stride=(2, 2), pool_type="avg")
        y = mx.nd.FullyConnected(y, weight, num_hidden=1, no_bias=True)
        (slope,) = mx.autograd.grad(y, [x], create_graph=True)
        return (slope.flatten().norm(axis=1) - 1).square().mean()

    grads = []
    for kind in (dtype, "float64"):
        result, arrays = evaluated(penalty, [x.astype(kind) for x in values])
        result.backward()
        grads.append([x.grad.asnumpy() for x in arrays])
    for found, expected in zip(*grads):
        np.testing.assert_allclose(found, expected, atol=tolerance * np.abs(expected).max())


def test_an_operator_without_a_second_derivative_is_named():
    function = differentiated(lambda x: mx.nd.MakeLoss(x[0]), [np.ones(2)])
    with pytest.raises(mx.MXNetError, match="MakeLoss has no second derivative"):
        evaluated(function, [np.ones(2)])[0].backward()


def assigned(x):
    y = mx.nd.zeros(x.shape, dtype=x.dtype)
    y[[2, 0]] = x[:2] * x[1:]
    return y


@pytest.mark.parametrize("select", [lambda x: x[[2, 0, 2]], lambda x: x[1:, 0], assigned])
def test_second_derivative_through_indexing(select):
    rng = np.random.default_rng(0)
    first = differentiated(lambda x: select(x[0]).sin().sum(), [rng.uniform(-1, 1, (3, 2))])
    check_gradient(first, [rng.uniform(-1, 1, (3, 2))], rng)


def test_powers_and_norms_are_finite_at_zero():
    for function, expected in (
        (lambda x: x[0] ** 2, 2),
        (lambda x: x[0] ** 1, 0),
        (lambda x: x[0].norm(), 0),
    ):
        result, (x,) = evaluated(differentiated(function, [np.ones(2)]), [np.zeros(2)])
        result.backward()
        assert x.grad.asnumpy().tolist() == [expected] * 2
