import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.numpy_mode import check

import addback as mx


def drawn(*shapes, dtype="float64"):
    rng = np.random.default_rng(0)
    return [np.asarray(rng.uniform(-3, 3, shape)).astype(dtype) for shape in shapes]


@pytest.mark.parametrize("dtype", ["float64", "float32", "int32"])
@pytest.mark.parametrize(
    ("name", "a", "b"),
    [
        ("dot", (), (2, 3)),
        ("dot", (3,), (3,)),
        ("dot", (2, 3), (3,)),
        ("dot", (2, 1, 3), (2, 3, 4)),
        ("dot", (2, 0), (0, 3)),
        ("matmul", (3,), (2, 3, 2)),
        ("matmul", (2, 2, 3), (3, 2)),
        ("matmul", (2, 1, 2, 3), (3, 3, 1)),
        ("matmul", (2, 2, 3), (2, 3, 4)),
        ("matmul", (0, 2, 3), (1, 3, 4)),
        ("inner", (2, 3), (4, 3)),
        ("inner", (2,), ()),
        ("outer", (2, 2), (3,)),
        ("vdot", (2, 3), (3, 2)),
        ("tensordot", (2, 3, 2), (3, 2, 1)),
    ],
)
def test_products_are_numpys(name, a, b, dtype):
    def compute(np, a, b, **out):
        return getattr(np, name)(a, b, **out)

    check(compute, *drawn(a, b, dtype=dtype), dtype=dtype, takes_out=True)


@pytest.mark.parametrize("axes", [0, (1, 0), ([2, 1], [-1, 0]), ([], [])])
def test_tensordot_takes_axes_in_every_form(axes):
    check(lambda np, a, b: np.tensordot(a, b, axes), *drawn((2, 3, 2), (3, 1, 2)))


@settings(max_examples=30)
@given(st.lists(st.text("abCd", max_size=3), min_size=1, max_size=4), st.data())
def test_einsum_is_numpys(operands, data):
    sizes = {x: data.draw(st.sampled_from([2, 3, 2, 1, 0])) for x in "abCd"}
    shapes = []
    for letters in operands:
        broadcasts = data.draw(st.sampled_from("  abCd"))
        shapes.append([1 if x == broadcasts else sizes[x] for x in letters])
    used = data.draw(st.permutations(sorted(set("".join(operands)))))
    output = data.draw(st.sampled_from(["", *("->" + "".join(used[:i]) for i in range(5))]))
    dtype = data.draw(st.sampled_from(["float64", "float32", "int64"]))

    def compute(np, *arrays, **out):
        return np.einsum(",".join(operands) + output, *arrays, **out)

    check(compute, *drawn(*shapes, dtype=dtype), dtype=dtype, takes_out=True)


def test_einsum_takes_ellipses_and_lists():
    a, b = drawn((2, 1, 3), (3, 2, 2))
    check(lambda np, a, b: np.einsum("...k, k...j", a, b), a, b)
    check(lambda np, a, b: np.einsum(a, [..., 1], b, [1, ..., 30], [30, ...]), a, b)


def test_einsum_multiplies_rows_pairwise():
    check(lambda np, a, b: np.einsum("ij,ji->i", a, b), *drawn((2, 3), (3, 2)))
    x = mx.np.array([[300, 300]], "float16")
    assert mx.np.einsum("ij,ij->i", x, x * mx.np.array([1, -1], "float16")).tolist() == [0]


def test_a_factor_with_a_null_request_has_no_gradient():
    a, b = mx.np.ones(2), mx.np.array([2, 3])
    a.attach_grad()
    b.attach_grad("null")
    with mx.autograd.record():
        (a @ b).backward()
    assert (a.grad.tolist(), b.grad) == ([2, 3], None)


def test_integers_are_exact_and_dtypes_meet():
    big = mx.np.array([[2**60 + 1, 1]], "int64")
    assert (big @ mx.np.array([3, 2], "int8")).tolist() == [3 * 2**60 + 5]
    assert (
        mx.np.einsum("ij,ij,k->", big, mx.np.ones_like(big), mx.np.ones(1, "int8")).item()
        == 2**60 + 2
    )
    assert mx.np.dot(big, mx.np.ones(2)).dtype == np.float32
    flags = mx.np.array([[True] * 256, [False] * 256], "bool")
    assert mx.np.inner(flags, flags).tolist() == [[True, False], [False, False]]
    assert mx.np.dot(2, mx.np.ones(1)).tolist() == [2]


@pytest.mark.parametrize(
    ("subscripts", "a", "b"),
    [
        ("ij,jk->ik", (4, 5), (5, 6)),
        ("ji,kj->ki", (5, 4), (6, 5)),
        ("bij,kj->bik", (3, 4, 5), (6, 5)),
        ("bhqd,bhkd->bhqk", (2, 3, 4, 5), (2, 3, 6, 5)),
    ],
)
def test_a_matrix_product_in_disguise_is_one_fast_step(subscripts, a, b):
    graph = mx.sym.np.einsum(subscripts, *(mx.sym.var(x).as_np_ndarray() for x in "ab"))
    executor = graph.as_nd_ndarray().simple_bind(mx.cpu(), "null", a=a, b=b)
    (step,) = executor.plan().steps
    assert step.op in ("dot", "batch_dot")
    assert step.library != "numpy"


def test_einsum_orders_its_products():
    """From left to right, this would make a matrix of 4 TB."""
    x = mx.np.ones(10**6)
    assert mx.np.einsum("i,j,j->i", x, x, x).min().item() == 10**6


@pytest.mark.parametrize(
    ("compute", "message"),
    [
        (lambda x: mx.np.dot(x, x), "summed axes"),
        (lambda x: x @ mx.np.ones((1, 2)), "summed axes"),
        (lambda x: x @ mx.np.ones(()), "scalar"),
        (lambda x: mx.np.tensordot(x, x, 3), "3 axes"),
        (lambda x: mx.np.tensordot(x, x, ([0, 1], [0])), "summed axes"),
        (lambda x: mx.np.einsum("ij,ji", x, x), "broadcast"),
        (lambda x: mx.np.einsum("ii", x), "do not fit"),
        (lambda x: mx.np.einsum("ijk...", x), "do not fit"),
        (lambda x: mx.np.einsum("ij,jk", x), "2 operands"),
        (lambda x: mx.np.einsum("ij->k", x), "no operand"),
        (lambda x: mx.np.einsum("i..", x), "letters"),
        (lambda x: mx.np.einsum("i...->i", x), "needs"),
        (lambda x: mx.np.einsum(x, [0, -1]), "below 52"),
    ],
)
def test_bad_products_are_refused(compute, message):
    with pytest.raises(mx.MXNetError, match=message):
        compute(mx.np.ones((2, 3)))
