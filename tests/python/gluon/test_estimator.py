import re

import numpy as np
import pytest

import addback as mx
from addback import gluon
from addback.gluon.contrib import estimator as E

X = np.random.default_rng(0).normal(size=(10, 2)).astype(np.float32)
Y = (X[:, 0] > 0).astype(np.float32)
LOSS = gluon.loss.SoftmaxCrossEntropyLoss()


def loader(count=10):
    return gluon.data.DataLoader(gluon.data.ArrayDataset(X[:count], Y[:count]), 4)


def estimator(context=None, **options):
    net = gluon.nn.Dense(2, in_units=2)
    net.initialize(mx.init.Constant(0.1), context)
    net.hybridize()
    trainer = gluon.Trainer(net.collect_params(), "sgd", {"learning_rate": 0.5, "momentum": 0.9})
    return E.Estimator(net, LOSS, trainer=trainer, context=context, **options)


def weights(est):
    return est.net.weight.list_data()[0].asnumpy()


class Scripted(mx.metric.EvalMetric):
    """Has the next of its values in each epoch."""

    def __init__(self, name, *values):
        self.values = [None, None, *values]
        super().__init__(name)

    def reset(self):
        self.values.pop(0)

    def update(self, labels, preds):
        pass

    def get(self):
        return self.name, self.values[0]


@pytest.mark.parametrize("context", [None, [mx.cpu(0), mx.cpu(1)]])
def test_fit_is_the_usual_loop(context, capsys):
    est, plain = estimator(context), estimator()
    est.fit(loader(), loader(), epochs=2)
    for x, y in [*loader(), *loader()]:
        with mx.autograd.record():
            loss = LOSS(plain.net(x), y)
        loss.backward()
        plain.trainer.step(len(x))
    np.testing.assert_allclose(weights(est), weights(plain), rtol=1e-5)
    scores = plain.net(mx.nd.array(X))
    assert dict(metric.get() for metric in est.val_metrics) == {
        "validation accuracy": np.mean(scores.asnumpy().argmax(1) == Y),
        "validation softmaxcrossentropyloss": pytest.approx(
            LOSS(scores, mx.nd.array(Y)).mean().asscalar(), rel=1e-5
        ),
    }
    assert re.search(r"\[Epoch 1\] Finished in \S+s, training accuracy: ", capsys.readouterr().out)


def test_periods_and_limits(capsys):
    est, seen = estimator(), []
    validation = E.ValidationHandler(None, lambda **_: seen.append(validation.current_batch), 2, 4)
    logging = E.LoggingHandler(2, est.train_metrics)
    est.fit(
        loader(), epochs=9, event_handlers=[validation, logging, E.StoppingHandler(max_batch=8)]
    )
    assert seen == [4, 6, 8]
    assert re.findall(r"Samples (\d+)", capsys.readouterr().out) == ["4", "10", "14", "20", "24"]


@pytest.mark.parametrize(
    ("name", "options", "last"),
    [
        ("accuracy", {"patience": 2}, 4),
        ("accuracy", {"min_delta": 1.5}, 1),
        ("accuracy", {"baseline": 1}, 0),
        ("error", {"patience": 3}, 3),
        ("error", {"mode": "max"}, 3),
    ],
)
def test_early_stopping(name, options, last):
    metric = Scripted(name, 1, 2, 3, 3, 2, 9)
    handler = E.EarlyStoppingHandler(metric, **options)
    estimator(train_metrics=metric).fit(loader(), epochs=6, event_handlers=handler)
    assert (handler.stopped_epoch, handler.current_epoch) == (last, last + 1)


@pytest.mark.parametrize(
    ("unit", "first", "total", "periods", "kept"),
    [
        ("epochs", 2, 4, {}, "epoch3batch12"),
        ("batches", 6, 12, {"epoch_period": None, "batch_period": 2}, "epoch3batch11"),
    ],
)
def test_a_resumed_fit_ends_like_an_unbroken_one(tmp_path, unit, first, total, periods, kept):
    def fit(count):
        handler = E.CheckpointHandler(
            tmp_path, max_checkpoints=1, resume_from_checkpoint=True, **periods
        )
        (est := estimator()).fit(loader(), event_handlers=handler, **{unit: count})
        return est

    fit(first)
    (tmp_path / "model-epoch9batch99.params").touch()  # its states were never written
    (unbroken := estimator()).fit(loader(), **{unit: total})
    np.testing.assert_array_equal(weights(fit(total)), weights(unbroken))
    assert [path.stem for path in tmp_path.glob("*.states")] == [f"model-{kept}"]
    assert "dense" in mx.sym.load(tmp_path / "model-symbol.json").name
    with pytest.raises(ValueError, match=f"{total} of {total}"):
        fit(total)


def test_resuming_keeps_the_best_checkpoint(tmp_path):
    for epochs, values in (2, [1, 5]), (4, [4, 3]):
        metric = Scripted("accuracy", *values)
        handler = E.CheckpointHandler(
            tmp_path, monitor=metric, save_best=True, resume_from_checkpoint=True
        )
        estimator(train_metrics=metric).fit(loader(), epochs=epochs, event_handlers=handler)
        best, second = (tmp_path / f"model-{x}.params" for x in ("best", "epoch1batch6"))
        assert best.read_bytes() == second.read_bytes()


def test_defaults_keep_the_parameters_that_have_values():
    net = gluon.nn.Sequential()
    net.add(gluon.nn.Dense(2, in_units=2), gluon.nn.Dense(2, in_units=2))
    net[0].initialize(mx.init.One())
    with pytest.warns(UserWarning) as caught:
        E.Estimator(net, LOSS, initializer=mx.init.Constant(2))
    assert "No trainer" in str(caught[-1].message)
    assert [layer.weight.data()[0, 0].asscalar() for layer in net] == [1, 2]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"epochs": None}, "either epochs or batches"),
        ({"batches": 1}, "either epochs or batches"),
        ({"epochs": -1}, "above 0"),
        ({"train_data": [X]}, "train_data is a list"),
        ({"train_data": loader(0)}, "no batches"),
        ({"train_data": gluon.data.DataLoader(X, 2)}, "data and a label"),
        ({"event_handlers": [print]}, "only EventHandlers"),
        ({"event_handlers": E.EarlyStoppingHandler(mx.metric.MSE())}, "'mse', which nothing"),
    ],
)
def test_bad_input_is_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        estimator().fit(**{"train_data": loader(), "epochs": 1, **options})
