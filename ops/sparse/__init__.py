"""The kernels that read or give sparse tensors. Importing a family registers it."""

from addback.ops.sparse import elementwise, products, rows, sums, updates
