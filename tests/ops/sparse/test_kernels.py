"""The sparse kernels at sizes where they use threads, against NumPy on the dense arrays."""

import numpy as np
import pytest

import addback as mx

STYPES = ("default", "row_sparse", "csr")


def thin(rng, shape, density, dtype="float32"):
    """Some rows are empty, and so are some elements of the others."""
    rows = rng.random((shape[0],) + (1,) * (len(shape) - 1)) < density**0.5
    return (rng.normal(size=shape) * rows * (rng.random(shape) < density**0.5)).astype(dtype)


def stored(values, stype):
    return mx.nd.array(values, dtype=values.dtype).tostype(stype)


def assert_holds(array, expected, stype, tolerance=1e-6):
    assert array.stype == stype
    if stype != "default":
        array.check_format()
    scale = max(np.abs(expected).max(initial=0), 1)
    np.testing.assert_allclose(array.asnumpy(), expected, rtol=0, atol=tolerance * scale)


@pytest.fixture(params=["native", "numpy"])
def library(request):
    with mx.kernels.prefer(request.param):
        yield request.param


@pytest.fixture(params=[1, 3])
def threads(request):
    before = mx.get_num_threads()
    mx.set_num_threads(request.param)
    yield
    mx.set_num_threads(before)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("shape", [(1, 1), (7, 5), (40_000, 1), (900, 77)])
def test_every_move_between_storage_types(threads, shape, dtype):
    rng = np.random.default_rng(0)
    for new_density, old_density in [
        (0, 0.3),
        (0.3, 0),
        (0.3, 0.3),
        (0.01, 0.8),
        (1, 0.1),
        (0.2, 1),
    ]:
        new, old = thin(rng, shape, new_density, dtype), thin(rng, shape, old_density, dtype)
        for source, target in ((a, b) for a in STYPES for b in STYPES):
            for req, expected in (("write", new), ("add", old + new)):
                out = stored(old, target)
                mx.nd.identity(stored(new, source), out=out, req=req)
                assert_holds(out, expected, target, 0)


@pytest.mark.parametrize("stype", STYPES[1:])
@pytest.mark.parametrize("shape", [(6, 5), (700, 130)])
def test_elementwise_results_store_the_union_of_their_operands(library, threads, shape, stype):
    rng = np.random.default_rng(1)
    a, b, dense = thin(rng, shape, 0.4), thin(rng, shape, 0.2), thin(rng, shape, 1)
    x, y = stored(a, stype), stored(b, stype)
    both = stored(np.abs(a) + np.abs(b), stype).indices.asnumpy()
    for found, expected, indices in [
        (x + y, a + b, both),
        (x - y, a - b, both),
        (x * y, a * b, both),
        (mx.nd._internal._maximum(x, y), np.maximum(a, b), both),
        (x * x, a * a, x.indices.asnumpy()),
        (x * mx.nd.array(dense), a * dense, x.indices.asnumpy()),
        (mx.nd.elemwise_mul(mx.nd.array(dense), y), dense * b, y.indices.asnumpy()),
        (mx.nd.tanh(x) * 3, np.tanh(a) * 3, x.indices.asnumpy()),
        (x > 0.5, a > 0.5, x.indices.asnumpy()),
    ]:
        assert_holds(found, expected, stype)
        assert np.array_equal(found.indices.asnumpy(), indices)
    assert_holds(mx.nd.array(dense) - x, dense - a, "default")
    for factors in (dense[:1], dense[:, :1], dense[0]) if stype == "csr" else ():
        assert_holds(x / mx.nd.array(factors), a / factors, "csr")


@pytest.mark.parametrize("table_stype", STYPES)
@pytest.mark.parametrize(
    "rows, columns, width, density",
    [(5, 7, 3, 0.4), (9, 4, 2, 0), (300, 2000, 1, 0.05), (200, 900, 75, 0.1), (3000, 6, 17, 0.9)],
)
def test_products_with_a_csr_matrix(library, threads, rows, columns, width, density, table_stype):
    rng = np.random.default_rng(2)
    matrix = thin(rng, (rows, columns), density)
    x, wide = stored(matrix, "csr"), matrix.astype(float)
    table, old = thin(rng, (columns, width), 0.6), thin(rng, (rows, width), 0.6)
    out = mx.nd.dot(x, stored(table, table_stype), out=mx.nd.array(old), req="add")
    assert_holds(out, old + wide @ table, "default", 1e-5)
    flipped = mx.nd.dot(x, stored(old, table_stype), transpose_a=True)
    assert_holds(flipped, wide.T @ old, "default" if table_stype == "csr" else "row_sparse", 1e-5)
    if table_stype == "default":
        assert np.array_equal(flipped.indices.asnumpy(), np.flatnonzero(matrix.any(0)))
        assert_holds(mx.nd.dot(mx.nd.array(old.T), x), old.T @ wide, "csr", 1e-5)
        both = mx.nd.dot(mx.nd.array(table), x, transpose_a=True, transpose_b=True)
        assert_holds(both, table.T @ wide.T, "default", 1e-5)


@pytest.mark.parametrize("stype", STYPES[:2])
@pytest.mark.parametrize("rows, width, count", [(9, 2, 5), (70_000, 1, 30_000), (500, 40, 20_000)])
def test_a_lookup_and_the_rows_of_its_gradient(library, threads, rows, width, count, stype):
    rng = np.random.default_rng(3)
    table, head = thin(rng, (rows, width), 0.7), thin(rng, (count, width), 0.7)
    ids = (rows * rng.random(count) ** 3).astype(int)
    weight = stored(table, stype)
    weight.attach_grad(stype="row_sparse")
    with mx.autograd.record():
        found = mx.nd.Embedding(mx.nd.array(ids), weight, rows, width, sparse_grad=True)
    found.backward(mx.nd.array(head))
    expected = np.zeros(table.shape)
    np.add.at(expected, ids, head)
    assert_holds(found, table[ids], "default", 0)
    assert_holds(weight.grad, expected, "row_sparse", 1e-5)
    assert np.array_equal(weight.grad.indices.asnumpy(), np.unique(ids))


@pytest.mark.parametrize("stype", STYPES[:2])
@pytest.mark.parametrize("shape", [(12, 3), (30_000, 1), (2000, 37), (6, 1500)])
@pytest.mark.parametrize(
    "name, states, settings",
    [
        ("sgd_update", 0, {}),
        ("sgd_mom_update", 1, {"momentum": 0.9}),
        ("adam_update", 2, {}),
        ("adagrad_update", 1, {}),
        ("ftrl_update", 2, {}),
    ],
)
def test_a_lazy_update_is_the_dense_one_on_the_gradients_rows(
    library, threads, name, states, settings, shape, stype
):
    rng, update = np.random.default_rng(4), getattr(mx.nd.sparse, name)
    settings = {"lr": 0.1, "wd": 0.1, **settings}
    expected = [thin(rng, shape, 0.002), *np.zeros((states, *shape), "float32")]
    weight, *kept = (stored(values, stype) for values in expected)
    for density in (0.002, 0, 0.5, 0.1):
        grad = thin(rng, shape, density)
        update(weight, stored(grad, "row_sparse"), *kept, out=weight, **settings)
        is_lazy = name != "ftrl_update" or stype == "row_sparse"
        rows = np.flatnonzero(grad.any(1)) if is_lazy else np.arange(len(grad))
        first, *others = (mx.nd.array(values[rows], dtype="float64") for values in expected)
        update(first, mx.nd.array(grad[rows], dtype="float64"), *others, out=first, **settings)
        for array, values, new in zip([weight, *kept], expected, [first, *others]):
            values[rows] = new.asnumpy()
            assert_holds(array, values, stype, 1e-5)


def test_nothing_here_costs_what_the_shape_would(library):
    """Each of these arrays would take 256 GB as dense."""
    shape = 10**9, 64
    x = mx.nd.sparse.row_sparse_array((np.ones((2, 64), "float32"), [5, 10**9 - 1]), shape)
    x.attach_grad("add")
    ids = mx.nd.array([7, 5, 7], dtype="int64")
    for _ in range(2):
        with mx.autograd.record():
            found = mx.nd.Embedding(ids, x, *shape, sparse_grad=True)
        found.backward()
    mx.optimizer.get_updater(mx.optimizer.Adam(0.5))(0, x.grad, x)
    total = (mx.nd.add_n(x, x.grad, x) * 2 - mx.nd.sqrt(x.grad)).astype("float64").tostype("csr")
    assert total.sum().asscalar() == pytest.approx(64 * (6 - 2**0.5 + 4 + 4))
    assert total[7].data.asnumpy() == pytest.approx(np.full(64, 4), 1e-5)
    x += x.grad
    x[:] = 0
    assert x.indices.shape == (0,)
    with pytest.raises(mx.MXNetError, match=r"^exp: .*dense.*\(1000000000, 64\)"):
        mx.nd.exp(x)
    with pytest.raises(mx.MXNetError, match=r"^max 'top': .*dense"):
        mx.sym.max(mx.sym.var("x"), name="top").eval(x=x)


@pytest.mark.parametrize("stype", STYPES[1:])
@pytest.mark.parametrize("density", [0, 0.3, 1])
def test_norms_and_products_at_any_density(threads, stype, density):
    rng = np.random.default_rng(2)
    a, b = thin(rng, (701, 131), density), thin(rng, (701, 131), 0.6)
    for scale in (1, 1e25):  # whose square float32 cannot hold
        found = stored(a * np.float32(scale), stype).norm().asscalar()
        np.testing.assert_allclose(found, np.linalg.norm(a.astype("float64")) * scale, rtol=1e-6)
    for x, y in ((a, b), (b, a)):
        assert_holds(stored(x, stype) * stored(y, stype), a * b, stype)
