"""Every sparse reference and kernel on matrices with holes, in every mix of storage types."""

import numpy as np
import pytest
from support.sample import Sample

from addback.ops.lowering import choice, kernel
from addback.ops.lowering.cache import CALLS
from addback.testing.combinations import Combinations
from addback.testing.guards import thinned
from addback.testing.report import Report

from ..cases import Case, Input, indices

M = Input((5, 4), -9, 9)
WHOLE = ("float32", "float16", "int32")
REDUCED = [{}, {"axis": 0}, {"axis": 1, "keepdims": True}]
SLICES = [((1, 0), (4, 4), ()), ((0, 1), (5, 3), ()), ((4, 3), (0, None), (-2, -1))]
COMPARISONS = ("equal", "not_equal", "greater", "greater_equal", "lesser", "lesser_equal")
FLIPS = [{"transpose_a": a, "transpose_b": b} for a in (False, True) for b in (False, True)]
CASES = [
    *(Case(op, [M], axes, dtypes=WHOLE) for op in ("sum", "mean") for axes in REDUCED),
    *(Case(op, [M], axes) for op in ("norm", "_square_sum") for axes in REDUCED),
    *(Case("_contrib_getnnz", [M], {"axis": axis}) for axis in (None, 0, 1)),
    *(Case("slice", [M], dict(zip(("begin", "end", "step"), each))) for each in SLICES),
    *(Case(f"elemwise_{op}", [M, M], dtypes=WHOLE) for op in ("add", "sub", "mul")),
    *(Case(op, [M, M], dtypes=WHOLE) for op in ("broadcast_add", "broadcast_sub", "_maximum")),
    *(Case("broadcast_mul", [M, shape], dtypes=WHOLE) for shape in [(5, 1), (4,), (5, 4)]),
    *(Case("_scale_rows", [M, shape]) for shape in [(5, 1), (1, 4), (5, 4)]),
    *(Case(f"_{op}_scalar", [M], {"scalar": 0.5}, dtypes=WHOLE) for op in (*COMPARISONS, "mul")),
    *(Case("dot", [(5, 5), (5, 5)], flips) for flips in FLIPS),
    Case("add_n", [M, M, M], {"num_args": 3}, dtypes=WHOLE),
    Case("Concat", [M, M], {"num_args": 2, "dim": 0}, dtypes=WHOLE),
    Case("take", [M, indices([4, 1, 4, 0])], dtypes=WHOLE),
    Case("_sparse_retain", [M, indices([4, 1, 4, 0])], dtypes=WHOLE),
    Case("cast_storage", [M], {"stype": "csr"}, dtypes=WHOLE),
    Case("zeros_like", [M], dtypes=WHOLE),
    Case("Embedding", [indices([4, 1, 4, 0]), M], {"input_dim": 5, "output_dim": 4}),
    Case(
        "_embedding_gradient", [M, indices([4, 1, 4, 0, 6])], {"input_dim": 7, "sparse_grad": True}
    ),
    Case("sgd_update", [M, M], {"lr": 0.5, "wd": 0.25}),
    Case("adam_update", [M, M, M, Input((5, 4), 1, 2)], {"lr": 0.5, "epsilon": 0.5}),
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_every_mix_of_storage_types(case):
    report = Report()
    for turn, dtype in enumerate(case.dtypes):
        inputs = [thinned(x, i) for i, x in enumerate(case.draw(np.random.default_rng(0), dtype))]
        sample = Sample(case, inputs)
        report.run(dtype, sample, Combinations(sample, turn or None).sparse_calls())
    assert report.tried
    assert not report, str(report)


def test_the_cases_reach_every_sparse_kernel(monkeypatch):
    missing = {f for entries in kernel._KERNELS.values() for key, f in entries if key.sparse}
    build = choice._build

    def recording(key, factory, call):
        built = build(key, factory, call)  # raises if the kernel declines
        missing.discard(factory)
        return built

    monkeypatch.setattr(choice, "_build", recording)
    CALLS.clear()
    for case in CASES:
        sample = Sample.drawn(case, "float32")
        for trial, how in Combinations(sample).sparse_calls():
            is_wanted = how.library is None or case.op == "sgd_update"
            if missing and is_wanted and how.reqs == ("write",) and how.layouts[-1] == "row_sparse":
                assert list(trial(sample, how)) == []
    assert sorted(factory.__name__ for factory in missing) == []
