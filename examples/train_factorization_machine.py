"""Train a factorization machine on sparse features, from a LibSVM file or from made-up ratings.

    python examples/train_factorization_machine.py
    python examples/train_factorization_machine.py --data TRAIN --test TEST --features 1000000

The labels are 0 or 1. A step updates only the rows of the features that its batch has.
"""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

import numpy as np

import addback as mx
from addback.symbol import Symbol

USERS, ITEMS, TASTES = 600, 400, 3
BATCH = 500


def factorization_machine(features: int, factors: int) -> Symbol:
    """bias + sum of w[i] x[i] + sum over i < j of dot(v[i], v[j]) x[i] x[j], through a sigmoid."""
    x = mx.sym.var("data", stype="csr")
    w = mx.sym.var("w_weight", shape=(features, 1), stype="row_sparse")
    v = mx.sym.var("v_weight", shape=(features, factors), stype="row_sparse")
    # The pairs are half of the square of the sum, less the squares of its terms.
    all_terms = mx.sym.sum(mx.sym.square(mx.sym.dot(x, v)), axis=1, keepdims=True)
    own_terms = mx.sym.dot(mx.sym.square(x), mx.sym._internal._square_sum(v, 1, keepdims=True))
    score = mx.sym.dot(x, w) + 0.5 * (all_terms - own_terms)
    score = mx.sym.broadcast_add(score, mx.sym.var("score_bias", shape=(1,)))
    loss: Symbol = mx.sym.LogisticRegressionOutput(score, mx.sym.var("softmax_label"))
    return loss


def write_ratings(train: Path, test: Path) -> None:
    """Whether a user likes an item depends on both, so a linear model cannot do better than 0.5."""
    rng = np.random.default_rng(0)
    tastes = rng.normal(size=(USERS + ITEMS, TASTES))
    users, items = np.divmod(rng.permutation(USERS * ITEMS)[:70_000], ITEMS)
    likes = (tastes[users] * tastes[USERS + items]).sum(1) > 0
    lines = [f"{y:d} {u}:1 {USERS + i}:1\n" for y, u, i in zip(likes.tolist(), users, items)]
    train.write_text("".join(lines[:60_000]))
    test.write_text("".join(lines[60_000:]))


def fit(train: Path, test: Path, features: int, factors: int, epochs: int) -> None:
    batches, held_out = (
        mx.io.LibSVMIter(data_libsvm=str(x), data_shape=(features,), batch_size=BATCH)
        for x in (train, test)
    )
    accuracy = mx.metric.np(lambda label, p: np.mean((p.ravel() > 0.5) == label), name="accuracy")
    module = mx.mod.Module(factorization_machine(features, factors))
    module.fit(
        batches,
        eval_metric=accuracy,
        initializer=mx.init.Normal(0.1),
        optimizer="adam",
        optimizer_params={"learning_rate": 0.05},
        num_epoch=epochs,
    )
    print(f"test accuracy: {module.score(held_out, accuracy)[0][1]:.4f}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, help="a LibSVM file to train on")
    parser.add_argument("--test", type=Path, help="a LibSVM file to test on")
    parser.add_argument("--features", type=int, help="one more than the largest index in the files")
    parser.add_argument("--factors", type=int, default=8)
    parser.add_argument("--epochs", type=int, default=5)
    args = parser.parse_args()
    given = [args.data, args.test, args.features]
    if any(given) != all(given):
        parser.error("--data, --test and --features need each other")
    mx.random.seed(0)
    if args.data:
        return fit(args.data, args.test, args.features, args.factors, args.epochs)
    with tempfile.TemporaryDirectory() as folder:
        train, test = Path(folder, "train.libsvm"), Path(folder, "test.libsvm")
        write_ratings(train, test)
        fit(train, test, USERS + ITEMS, args.factors, args.epochs)


if __name__ == "__main__":
    main()
