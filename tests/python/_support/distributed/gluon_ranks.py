"""What each rank runs to train with Gluon, and to compare that with one process."""

import numpy as np

import addback as mx
from addback.gluon import Parameter, Trainer, nn

store = mx.kv.create("dist_sync")
rank, size = store.rank, store.num_workers
IDS = np.random.default_rng(0).integers(0, 30, (4, 6, 2))


def trained(kvstore, seed, in_units, steps=4, **options):
    mx.random.seed(seed)
    net = nn.HybridSequential(prefix="net_")
    with net.name_scope():
        net.add(nn.Embedding(40, 3, sparse_grad=True), nn.Dense(2, in_units=in_units))
    net.initialize(mx.init.Normal(1))
    net.hybridize()
    trainer = Trainer(net.collect_params(), "adam", {"learning_rate": 0.1}, kvstore, **options)
    for batch in IDS[:steps]:
        with mx.autograd.record():
            loss = net(mx.nd.array(batch[rank::size] if kvstore else batch)) ** 2
        loss.backward()
        trainer.step(len(batch))
    return np.concatenate([x.data().asnumpy().ravel() for x in net.collect_params().values()])


alone = trained(None, 0, 6)
for on_store in (False, True):
    together = trained("dist_sync", rank, 6, update_on_kvstore=on_store)
    np.testing.assert_allclose(together, alone, atol=1e-5)

# With shapes that wait, the same seed gives the same run, and any seeds leave the ranks alike.
np.testing.assert_allclose(trained(store, 0, 0), trained(None, 0, 0), atol=1e-5)
np.testing.assert_array_equal(*store._job.world.allgather(trained(store, rank, 0))[:2])

# Only the last rank uses "some", and no rank uses "none".
weights = [Parameter(name, shape=1) for name in ("all", "some", "none")]
for weight in weights:
    weight.initialize(mx.init.Constant(8 + rank))
trainer = Trainer(weights, "sgd", {"learning_rate": 1, "wd": 0.5}, store)
for _ in range(2):
    with mx.autograd.record():
        loss = sum(x.data() for x in weights[: 1 + (rank == size - 1)])
    loss.backward()
    trainer.step(1, ignore_stale_grad=True)
assert [x.data().asscalar() for x in weights] == [2 - 1.5 * size, 0.5, 8]

print("trained", flush=True)
with mx.autograd.record():
    loss = sum(x.data() for x in weights)
loss.backward()
trainer.step(1 + rank)
