"""What each rank of the tests' jobs runs: ranks.py SCENARIO FOLDER."""

import os
import signal
import sys

import numpy as np

import addback as mx
from addback._support.distributed import buckets, job

scenario, folder = sys.argv[1:]
SGD = {"learning_rate": 0.1, "momentum": 0.9, "wd": 0.01}
WHOLE = 12


def network(hidden=3, name="dense", norm=False):
    net = mx.sym.Convolution(mx.sym.var("data"), kernel=(3, 3), num_filter=8, name="conv")
    net = mx.sym.tanh(mx.sym.BatchNorm(net, name="norm") if norm else net)
    return mx.sym.SoftmaxOutput(
        mx.sym.FullyConnected(net, num_hidden=hidden, name=name), name="softmax"
    )


def batches(kv, count=4):
    """This rank's share of each whole batch."""
    rng = np.random.default_rng(0)
    x, y = rng.uniform(-1, 1, (count * WHOLE, 2, 5, 5)), rng.integers(3, size=count * WHOLE)
    mine = slice(kv.rank, None, kv.num_workers)
    return mx.io.NDArrayIter(x[mine].astype("float32"), y[mine], WHOLE // kv.num_workers)


def fit(kv, net, data, **settings):
    mx.random.seed(kv.rank)  # only rank 0's first parameters may count
    module = mx.mod.Module(net)
    checkpoint = mx.callback.do_checkpoint(f"{folder}/rank{kv.rank}")
    settings |= {"initializer": mx.init.Xavier(), "epoch_end_callback": checkpoint}
    module.fit(data, kvstore=kv.type, num_epoch=2, optimizer_params=SGD, **settings)
    return module


def keep(kv, title, module):
    args, aux = module.get_params()
    np.savez(f"{folder}/{title}{kv.rank}.npz", **{n: x.asnumpy() for n, x in (args | aux).items()})


def accumulate(kv):
    """Two micro-batches for each update."""
    mx.random.seed(kv.rank)
    data, module = batches(kv), mx.mod.Module(network())
    module.bind(data.provide_data, data.provide_label, grad_req="add")
    module.init_params(mx.init.Xavier())
    module.init_optimizer(kv, optimizer_params=SGD)
    for step, batch in enumerate(data):
        module.forward_backward(batch)
        if step % 2:
            module.update()
            for (grad,) in module._exec_group.grad_arrays:
                grad[:] = 0
    return module


def use_store(kv):
    shape, count = (1, 9, 2, 2), kv.num_workers
    mine = mx.nd.full(shape, kv.rank + 1).to_layout("nChw8c")
    half, out = mx.nd.full(3, kv.rank + 1, dtype="float16"), mx.nd.zeros(shape)
    kv.broadcast("image", mine, out=out)
    assert (out.asnumpy() == 1).all()
    kv.init(7, half)
    kv.pushpull(["image", 7], [[mine, mine], half], out=[out, half])
    total = count * (count + 1) / 2
    assert (out.asnumpy() == 2 * total).all() and (half.asnumpy() == total).all()
    kv.set_optimizer(mx.optimizer.SGD(learning_rate=0.5))
    kv.push("image", mine)
    kv.pull("image", out=out)
    assert (out.asnumpy() == 1.5 * total).all()


def exchange_exactly(kv):
    job.PIECE_BYTES = buckets.PIECE_BYTES = 7
    module = fit(kv, network(), batches(kv, count=1))
    updater = module._trainer.updater
    updater.states = {} if kv.rank else {0: mx.nd.arange(100)}
    module._trainer.replicas.share_optimizer_states(updater)
    flags = mx.nd.array(np.arange(3) == kv.rank, dtype="bool")
    ids, first = mx.nd.array([2**53 + 1 + kv.rank], dtype="int64"), flags.copy()
    kv.broadcast(["flags", "ids"], [flags, ids], out=[first, ids.copy()])
    kv.pushpull(["flags", "ids"], [flags, ids])
    results = {"state": updater.states[0], "first": first, "any": flags, "ids": ids}
    np.savez(f"{folder}/exact{kv.rank}.npz", **{n: x.asnumpy() for n, x in results.items()})


def strike(report):
    if kv.rank == 1 and report.nbatch == 1:
        if scenario == "raises":
            raise ValueError("a bad batch")
        if scenario == "exits":
            sys.exit(0)
        os.kill(os.getpid(), signal.SIGKILL)


if scenario == "early" and os.environ["PMI_RANK"] == "1":
    raise ValueError("no data here")
kv = mx.kv.create("local" if scenario == "alone" else "dist_sync")
if scenario in ("alone", "train"):
    use_store(kv)
    keep(kv, "fit", fit(kv, network(), batches(kv)))
    keep(kv, "add", accumulate(kv))
    keep(kv, "uneven", fit(kv, network(norm=True), batches(kv, count=2 + 2 * kv.rank)))
    np.save(f"{folder}/threads{kv.rank}.npy", mx.get_num_threads())
elif scenario == "exact":
    exchange_exactly(kv)
elif scenario == "one optimizer":
    kv.init(0, mx.nd.ones(2))
    if kv.rank == 0:
        kv.set_optimizer(mx.optimizer.SGD())
    kv.push(0, mx.nd.ones(2))
elif scenario == "rates":
    SGD["learning_rate"] *= 1 + kv.rank
    fit(kv, network(), batches(kv))
elif scenario == "drifts":
    module = fit(kv, network(), batches(kv))
    if kv.rank == 0:
        module.set_params({"dense_bias": mx.nd.ones(3)}, {}, allow_missing=True)
    module.fit(batches(kv), kvstore=kv, num_epoch=1)
elif scenario == "shapes":
    fit(kv, network(hidden=3 + kv.rank), batches(kv))
elif scenario == "names":
    fit(kv, network(name=f"dense{kv.rank}"), batches(kv))
else:
    fit(kv, network(), batches(kv), batch_end_callback=strike)
