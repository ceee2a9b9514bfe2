"""The operators that exist for sparse arrays."""

from functools import partial

from .. import Case, Input, given, indices

TABLE = Input(values=[[1, 2], [3, 4], [5, 6]])
HOLES = Input(values=[[1, 0, 2], [0, 0, 0], [0, 0, -3]])
SIZES = {"input_dim": 3, "output_dim": 2}
ROWS = [[3, 4], [0, 0], [6, 8]]

retain = partial(Case, "_sparse_retain", refuses_empty="out of range")
gradient = partial(Case, "_embedding_gradient", refuses_empty="is not of a lookup")
scale = partial(Case, "_scale_rows", refuses_empty="do not broadcast")

CASES = [
    retain([TABLE, indices([2, 0, 2])], expected=[[1, 2], [0, 0], [5, 6]]),
    retain([(5, 3), indices([4, 1, 0])]),
    Case("_contrib_getnnz", [HOLES], {"axis": 1}, expected=[2, 0, 1], drops_nan="it only counts"),
    Case("_contrib_SparseEmbedding", [indices([2, 0]), TABLE], SIZES, expected=[[5, 6], [1, 2]]),
    Case("Embedding", [indices([2, 1, 2]), (3, 2)], SIZES | {"sparse_grad": True}),
    *(
        gradient([TABLE, indices([2, 0, 2])], attrs, expected=ROWS)
        for attrs in ({"input_dim": 3}, {"input_dim": 3, "sparse_grad": True})
    ),
    Case("_square_sum", [TABLE], {"axis": 0}, expected=[35, 56]),
    Case("_square_sum", [(5, 3)], {"axis": 1, "keepdims": True}),
    scale(given([[1, 2], [3, 4]], [[2], [-1]]), expected=[[2, 4], [-3, -4]]),
    scale([(5, 3), (5, 1)]),
    Case("_contrib_quadratic", given([1, -2]), {"a": 2, "b": 3, "c": 4}, expected=[9, 6]),
    Case("_contrib_quadratic", [(4, 3)], {"a": 0.5, "b": -1}),
    *(Case("cast_storage", [(4, 3)], {"stype": stype}) for stype in ("row_sparse", "csr")),
    *(Case("dot", [(4, 3), (3, 5)], {"forward_stype": stype}) for stype in ("row_sparse", "csr")),
]
