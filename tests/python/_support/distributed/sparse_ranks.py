"""What each rank runs to exchange tables that are far too large to be dense."""

import numpy as np

import addback as mx
from addback._support.distributed import replicas

replicas._CHECK_PERIOD = 2
ROWS = 2**40
store = mx.kv.create("dist_sync")
rank, size = store.rank, store.num_workers


def table(rows, value, dtype="float32"):
    values = np.full((len(rows), 2), value, dtype)
    return mx.nd.sparse.row_sparse_array((values, np.int64(rows)), (ROWS, 2))


def stored(x):
    return dict(zip(x.indices.asnumpy().tolist(), x.data.asnumpy()[:, 0].tolist()))


for dtype in ("float32", "float16"):
    out = table([], 0, dtype)
    store.broadcast(dtype, table([rank], 7, dtype), out)
    assert stored(out) == {0: 7}
    store.pushpull(dtype, table([rank, ROWS - 1] if rank else [], 1, dtype), out)
    assert stored(out) == {**dict.fromkeys(range(1, size), 1), ROWS - 1: size - 1}

weight = mx.sym.var("weight", stype="row_sparse")
found = mx.sym.Embedding(mx.sym.var("data"), weight, input_dim=ROWS, output_dim=2, sparse_grad=True)
module = mx.mod.Module(mx.sym.MakeLoss(found), label_names=None)
module.bind([("data", (2,))])
module.set_params({"weight": table([50 + rank], 3)}, {})
module.init_optimizer(store, "sgd", {"learning_rate": 1, "rescale_grad": 1})
for _ in range(3):  # past a periodic comparison
    module.forward_backward(mx.io.DataBatch([mx.nd.array([rank, 50])]))
    module.update()
want = {**dict.fromkeys(range(size), -3), 50: 3 - 3 * size}
assert stored(module.get_params()[0]["weight"]) == want

module.set_params({"weight": table([50], 1000 * rank)}, {})
print("trained", flush=True)
for _ in range(2):
    module.forward_backward(mx.io.DataBatch([mx.nd.array([rank, 50])]))
    module.update()
