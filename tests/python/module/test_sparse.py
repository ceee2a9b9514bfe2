"""Modules with sparse data, weights and optimizer states."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import addback as mx
from addback.cli.checkpoint import Checkpoint

RNG = np.random.default_rng(0)
X = np.float32(RNG.random((16, 40)) * (RNG.random((16, 40)) < 0.1))
Y = np.float32(RNG.random((16, 1)))


def linear(stype="row_sparse"):
    weight = mx.sym.var("weight", shape=(40, 1), stype=stype)
    scores = mx.sym.dot(mx.sym.var("data", stype="csr"), weight)
    return mx.sym.LinearRegressionOutput(scores, mx.sym.var("softmax_label"))


def batches():
    return mx.io.NDArrayIter(mx.nd.array(X).tostype("csr"), Y, 4)


def bound(symbol):
    module = mx.mod.Module(symbol)
    module.bind(batches().provide_data, batches().provide_label)
    return module


def fit(module, optimizer="adam", **settings):
    mx.random.seed(0)
    module.fit(batches(), eval_metric="mse", optimizer=optimizer, num_epoch=1, **settings)
    return module.get_params()[0]["weight"]


def test_a_table_starts_as_a_dense_weight_does():
    weights = []
    for stype in ("default", "row_sparse"):
        mx.random.seed(0)
        module = bound(linear(stype))
        module.init_params(mx.init.Xavier())
        weights.append(module.get_params()[0]["weight"])
        assert weights[-1].stype == stype
    assert_array_equal(weights[1].asnumpy(), weights[0].asnumpy())


def test_zeros_and_a_failed_initializer_store_no_rows():
    def failing(name, array):
        array[:] = 1
        raise ValueError("stop")

    module = bound(linear())
    with pytest.raises(ValueError, match="stop"):
        module.init_params(failing)
    assert module._exec_group.param_arrays[0][0].indices.size == 0
    module.init_params(mx.init.Zero())
    assert module.get_params()[0]["weight"].indices.size == 0


def test_fit_predict_score_and_monitor_with_and_without_buckets():
    module, monitor = mx.mod.Module(linear()), mx.mon.Monitor(1)
    weight = fit(module, monitor=monitor, sparse_row_id_fn=lambda b: {"weight": b.data[0].indices})
    want = X @ weight.asnumpy()
    assert_allclose(module.predict(batches()).asnumpy(), want, atol=1e-6)
    assert_allclose(module.score(batches(), "mse")[0][1], ((want - Y) ** 2).mean(), rtol=1e-5)
    buckets = mx.mod.BucketingModule(lambda _: (linear(), ["data"], ["softmax_label"]), 1)
    assert_array_equal(fit(buckets).asnumpy(), weight.asnumpy())


def test_an_edit_of_a_table_reaches_the_module():
    module = bound(linear())
    module.init_params(mx.init.Zero())
    module.get_params()[0]["weight"][:] = 2
    assert_allclose(module.predict(batches()).asnumpy()[:, 0], 2 * X.sum(1), rtol=1e-6)


@pytest.mark.parametrize("optimizer", ["adam", "adagrad", "ftrl"])
@pytest.mark.parametrize("saved_as", ["row_sparse", "default"])
def test_training_resumes_from_sparse_or_dense_states(tmp_path, optimizer, saved_as):
    module = mx.mod.Module(linear())
    fit(module, optimizer)
    states = module._trainer.updater.states
    own = states[0]
    parts = [x.tostype(saved_as) for x in (own if isinstance(own, tuple) else [own])]
    states[0] = tuple(parts) if isinstance(own, tuple) else parts[0]
    module.save_checkpoint(tmp_path / "m", 1, save_optimizer_states=True)
    assert (b"row_sparse" in (tmp_path / "m-0001.states").read_bytes()) == (saved_as != "default")
    states[0] = own
    resumed = mx.mod.Module.load(tmp_path / "m", 1, load_optimizer_states=True)
    assert_array_equal(fit(resumed, optimizer).asnumpy(), fit(module, optimizer).asnumpy())


def test_the_command_line_binds_a_checkpoint_as_a_module_does():
    executor = Checkpoint(linear(), {}, ["data"]).bind({"data": (4, 40)}, "write")
    assert [x.stype for x in executor.arg_arrays] == ["csr", "row_sparse", "default"]
    assert executor.grad_dict["weight"].stype == "row_sparse"
