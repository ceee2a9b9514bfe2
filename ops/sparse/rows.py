"""Products with a CSR matrix, and lookups in tables with their gradients."""

from __future__ import annotations

from collections.abc import Sequence

from addback.core.spec import CSR, ROW_SPARSE, Spec
from addback.ops.definitions.index.embedding import Embedding, EmbeddingGradient
from addback.ops.definitions.linalg.dense import Dot
from addback.ops.definitions.reduce.square_sum import SquareSum
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.emit import Tensors, native_step, writing_step
from addback.ops.lowering.kernel import Call, Kernel, kernel, require
from addback.ops.lowering.layouts import plain, plain_if_dense
from addback.ops.lowering.sparse_moves import form_of
from addback.ops.lowering.transfer import transfer, transformed


@kernel("native", Dot, sparse=True)
def product(op: Dot, call: Call) -> Kernel:
    (matrix, table), output = call.inputs, call.outputs[0]
    require(matrix.stype == CSR and not op.transpose_b, "it takes a CSR matrix on the left")
    table = table.stored_as(ROW_SPARSE) if table.is_sparse else plain(table)
    rows, columns = matrix.shape
    parameters = {"rows": rows, "columns": columns, "table": form_of(table)}
    parameters["is_sparse"], reads = table.is_sparse, ["matrix", "table"]
    if not op.transpose_a:
        emit = native_step("sparse_product", parameters, reads, ["out"])
        return Kernel([matrix, table], [plain(output)], emit, accumulates={0}, detail="csr")
    require(columns < 2**32, "it sorts columns of 32 bits")
    output = output.stored_as(ROW_SPARSE)
    parameters["result"] = form_of(output)
    emit = writing_step("sparse_transposed_product", parameters, reads, ["out"])
    return Kernel([matrix, table], [output], emit, detail="csr, transposed")


@kernel("native", Dot, sparse=True)
def product_on_the_right(op: Dot, call: Call) -> Kernel:
    """lhs @ matrix is the transpose of matrix.T @ lhs.T."""
    (lhs, matrix), output = call.inputs, plain(call.outputs[0])
    require(matrix.stype == CSR and len(lhs.shape) == 2 and not lhs.is_sparse, "lhs is not dense")
    require(output.size <= 2**24 or not call.outputs[0].is_sparse, "its result is dense at first")
    table = plain(lhs) if op.transpose_a else Spec(lhs.shape[::-1])
    flipped = Spec(output.shape[::-1])
    inner = product(
        Dot(transpose_a=not op.transpose_b),
        call._replace(inputs=[matrix, table], outputs=[flipped]),
    )

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        rows = inputs[0] if op.transpose_a else transformed(builder, inputs[0].swapped(), table)
        found = builder.temporary(inner.gives[0] or flipped)
        inner.emit(builder, [inputs[1], rows], [found], [False])
        result = transformed(builder, found, flipped).swapped()
        transfer(builder, result, outputs[0], "reorder", adds[0])

    return Kernel([plain(lhs), matrix], [output], emit, accumulates={0}, detail=inner.detail)


def _lookup(table: Spec, indices: Spec) -> dict[str, object]:
    positions = {"size": table.shape[0], "clips": True, "wraps": False}
    return {
        **positions,
        "index_dtype": indices.dtype,
        "count": indices.size,
        "table": form_of(table),
    }


@kernel("native", Embedding, numbers=("data",), sparse=True)
def lookup(op: Embedding, call: Call) -> Kernel:
    indices, table = call.inputs
    require(table.stype == ROW_SPARSE, "the table is not row-sparse")
    emit = native_step("sparse_lookup", _lookup(table, indices), ["indices", "table"], ["out"])
    return Kernel([plain(indices), table], call.outputs, emit, accumulates={0}, detail="row-sparse")


@kernel("native", EmbeddingGradient, numbers=("data",), sparse=True)
def lookup_gradient(op: EmbeddingGradient, call: Call) -> Kernel:
    (grad, indices), (table,) = map(plain, call.inputs), call.outputs
    require(table.is_sparse, "the gradient is dense")
    require(max(table.shape[0], indices.size) < 2**32, "it sorts positions of 32 bits")
    parameters = _lookup(table, indices)
    emit = writing_step("sparse_lookup_gradient", parameters, ["grad", "indices"], ["out"])
    return Kernel([grad, indices], [table], emit, detail="row-sparse")


@kernel("native", SquareSum, sparse=True)
def row_squares(op: SquareSum, call: Call) -> Kernel:
    data = plain_if_dense(call.inputs[0])
    require(call.outputs[0].is_sparse, "it sums along each row, and keeps that axis")
    emit = writing_step("sparse_row_squares", form_of(data), ["data"], ["out"])
    return Kernel([data], call.outputs, emit, detail="row-sparse")
