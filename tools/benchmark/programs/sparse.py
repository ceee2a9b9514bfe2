"""Steps of Adam on sparse gradients: a recommender's table, and a linear model on CSR data."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain, cycle
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from tools.benchmark.job import Array, Step

T = TypeVar("T")

BATCH, BATCHES, RATE = 1024, 32, 0.01
HISTORY, WIDTH, HIDDEN = 20, 32, 64
FEATURES, FEATURES_IN_ROW = 10**6, 64


def _in_turn(batches: Sequence[T]) -> Iterator[T]:
    """The first comes twice, so that the outputs on which engines must agree show the update."""
    return chain(batches[:1], cycle(batches))


def _recommender(rows: int) -> tuple[dict[str, Array], list[tuple[Array, Array, Array]]]:
    """Its parameters, and batches of past items, a candidate item and whether it was chosen."""
    random = np.random.default_rng(0)
    parameters: dict[str, Array] = {
        "items": np.resize(random.standard_normal((9973, WIDTH), np.float32), (rows, WIDTH)),
        "hidden": random.standard_normal((HIDDEN, 2 * WIDTH), np.float32) / 8,
        "score": random.standard_normal((1, HIDDEN), np.float32) / 8,
    }
    ids = random.integers(rows, size=(BATCHES, BATCH, HISTORY + 1))
    labels = random.integers(2, size=(BATCHES, BATCH)).astype(np.float32)
    return parameters, [(x[:, 1:].copy(), x[:, 0].copy(), y) for x, y in zip(ids, labels)]


def _training(
    mx: Any, score: Any, batches: Sequence[Any], names: Sequence[str], start: Any
) -> Step:
    loss = mx.sym.LogisticRegressionOutput(score, mx.sym.var("label"))
    module = mx.mod.Module(loss, names, ["label"])
    shapes = [(name, x.shape) for name, x in zip(names, batches[0].data)]
    module.bind(shapes, [("label", (BATCH,))])
    module.init_params(arg_params=start)
    module.init_optimizer(None, "adam", {"learning_rate": RATE, "rescale_grad": 1})
    turns = _in_turn(batches)

    def step() -> list[Array]:
        module.forward_backward(next(turns))
        module.update()
        mx.nd.waitall()
        return [module.get_outputs()[0].asnumpy()]

    return step


def recommender_on_mx(rows: int, mx: Any, folder: Path) -> Step:
    parameters, batches = _recommender(rows)
    items, hidden, score = map(mx.sym.var, parameters)
    past, candidate = (
        mx.sym.Embedding(mx.sym.var(name), items, rows, WIDTH, sparse_grad=True)
        for name in ("past", "candidate")
    )
    x = mx.sym.concat(mx.sym.mean(past, axis=1), candidate)
    x = mx.sym.relu(mx.sym.FullyConnected(x, hidden, num_hidden=HIDDEN, no_bias=True))
    x = mx.sym.FullyConnected(x, score, num_hidden=1, no_bias=True)
    fed = [mx.io.DataBatch(list(map(mx.nd.array, ids)), [mx.nd.array(y)]) for *ids, y in batches]
    start = {name: mx.nd.array(parameters.pop(name)) for name in list(parameters)}
    return _training(mx, x, fed, ["past", "candidate"], start)


def recommender_on_torch(rows: int, torch: Any, folder: Path) -> Step:
    parameters, batches = _recommender(rows)
    items, hidden, score = (torch.from_numpy(x).requires_grad_() for x in parameters.values())
    optimizers = torch.optim.SparseAdam([items], RATE), torch.optim.Adam([hidden, score], RATE)
    turns, F = (
        _in_turn([list(map(torch.from_numpy, batch)) for batch in batches]),
        torch.nn.functional,
    )

    def step() -> list[Array]:
        past, candidate, label = next(turns)
        pooled = F.embedding_bag(past, items, mode="mean", sparse=True)
        x = torch.cat([pooled, F.embedding(candidate, items, sparse=True)], 1)
        x = F.linear(F.relu(F.linear(x, hidden)), score)
        F.binary_cross_entropy_with_logits(x[:, 0], label, reduction="sum").backward()
        for optimizer in optimizers:
            optimizer.step()
            optimizer.zero_grad()
        return [x.detach().sigmoid().numpy()]

    return step


def linear_on_mx(mx: Any, folder: Path) -> Step:
    random, batches = np.random.default_rng(0), []
    field = FEATURES // FEATURES_IN_ROW  # each element of a row comes from a range of its own
    for _ in range(BATCHES):
        columns = random.integers(field, size=(BATCH, FEATURES_IN_ROW))
        columns += field * np.arange(FEATURES_IN_ROW)
        pointers = np.arange(BATCH + 1) * FEATURES_IN_ROW
        parts = random.random(columns.size, np.float32), columns.ravel(), pointers
        data = mx.nd.sparse.csr_matrix(parts, (BATCH, FEATURES))
        batches.append(mx.io.DataBatch([data], [mx.nd.array(random.integers(2, size=BATCH))]))
    weight = mx.sym.var("weight", shape=(FEATURES, 1), stype="row_sparse")
    score = mx.sym.dot(mx.sym.var("data", stype="csr"), weight)
    score = mx.sym.broadcast_add(score, mx.sym.var("bias", shape=(1,)))
    values = mx.nd.array(random.normal(0, 0.1, (FEATURES, 1))).tostype("row_sparse")
    return _training(mx, score, batches, ["data"], {"weight": values, "bias": mx.nd.zeros(1)})
