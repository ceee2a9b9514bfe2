import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.counting import counted_compilations
from support.quantized import network

import addback as mx

WEIGHT = np.random.default_rng(0).uniform(-1, 1, (2, 3)).astype("float32")


@pytest.fixture
def block(tmp_path):
    net = mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=2, no_bias=True, name="fc")
    net = mx.sym.BatchNorm(net, eps=1, name="bn")
    args = {"fc_weight": mx.nd.array(WEIGHT), "bn_gamma": mx.nd.ones(2), "bn_beta": mx.nd.zeros(2)}
    aux = {"bn_moving_mean": mx.nd.zeros(2), "bn_moving_var": mx.nd.full(2, 3)}
    mx.model.save_checkpoint(tmp_path / "m", 0, net, args, aux)
    files = tmp_path / "m-symbol.json", "data", tmp_path / "m-0000.params"
    return mx.gluon.SymbolBlock.imports(*files, ctx=mx.cpu())


def assert_computes(block, weight, batch=2):
    x = np.random.default_rng(batch).uniform(-1, 1, (batch, 3))
    assert_allclose(block(mx.nd.array(x)).asnumpy(), x @ weight.T / 2, atol=1e-5)


def test_each_shape_compiles_once_and_outputs_stay(block):
    block.hybridize(static_alloc=True)
    first = block(mx.nd.ones((1, 3)))
    with counted_compilations() as compilations:
        for batch in [*range(1, 41)] * 2:
            assert_computes(block, WEIGHT, batch)
    assert compilations.call_count == 39
    assert_allclose(first.asnumpy()[0], WEIGHT.sum(1) / 2, atol=1e-5)


def test_changed_parameters_reach_every_plan_and_sharing_block(block):
    data = mx.sym.var("data")
    other = mx.gluon.SymbolBlock(block(data), data, block.collect_params())
    assert_computes(block, WEIGHT)
    (weight,) = block.collect_params(".*weight").values()
    weight.set_data(2 * WEIGHT)
    assert_computes(block, 2 * WEIGHT)
    weight.data()[:] *= 2
    assert_computes(block, 4 * WEIGHT)
    assert_computes(other, 4 * WEIGHT)


def test_a_parameter_with_a_new_array_is_packed_anew():
    net = mx.sym.Convolution(
        mx.sym.var("data"), kernel=(1, 1), num_filter=2, no_bias=True, name="c"
    )
    block, x = mx.gluon.SymbolBlock(net, mx.sym.var("data")), mx.nd.ones((1, 3, 2, 2))
    for value in (1, 2):
        block.params["c_weight"]._init_impl(mx.nd.full((2, 3, 1, 1), value), [mx.cpu()])
        assert (block(x).asnumpy() == 3 * value).all()


def test_weights_that_are_inputs_are_never_kept_from_an_earlier_call():
    x, w = mx.sym.var("x"), mx.sym.var("w")
    block = mx.gluon.SymbolBlock(mx.sym.Convolution(x, w, kernel=(1, 1), num_filter=2), [x, w])
    (bias,) = block.params.values()
    bias.set_data(mx.nd.zeros(2))
    for value in (1, 2):
        y = block(mx.nd.ones((1, 3, 2, 2)), mx.nd.full((2, 3, 1, 1), value))
        assert (y.asnumpy() == 3 * value).all()


def test_inputs_may_have_any_layout_and_share_memory():
    a, b = mx.sym.var("a"), mx.sym.var("b")
    block = mx.gluon.SymbolBlock([a - 2 * b, a], [a, b])
    values = np.random.default_rng(0).uniform(-1, 1, (2, 2, 3, 4, 4)).astype("float32")
    x, y = (mx.nd.array(each) for each in values)
    blocked = y.to_layout("nChw8c")
    for left, right in [(x, x), (x, y), (y, blocked), (x[0], blocked[1]), (blocked[0], x[1])]:
        difference, same = block(left, right)
        assert_allclose(difference.asnumpy(), left.asnumpy() - 2 * right.asnumpy(), atol=1e-6)
        same[:] = 0
    assert_allclose([x.asnumpy(), y.asnumpy()], values)


def test_export_and_save_round_trip(block, tmp_path):
    block.export(tmp_path / "e", 3)
    block.save_parameters(tmp_path / "plain")
    block.collect_params().load(tmp_path / "plain")
    assert sorted(mx.model.load_params(tmp_path / "e", 3)[1]) == ["bn_moving_mean", "bn_moving_var"]
    for file in ("e-0003.params", "plain"):
        loaded = mx.gluon.SymbolBlock.imports(tmp_path / "e-symbol.json", ["data"])
        with pytest.raises(mx.MXNetError, match="'fc_weight' has no value"):
            loaded(mx.nd.ones((1, 3)))
        loaded.load_parameters(tmp_path / file)
        assert_computes(loaded, WEIGHT)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"bn_beta": None}, "lacks .bn_beta"),
        ({"other": mx.nd.ones(1)}, "also holds .other"),
        ({"bn_beta": mx.nd.ones(1)}, "'bn_beta' has shape"),
        ({"bn_beta": mx.nd.ones(2, dtype="float64")}, "cast_dtype"),
    ],
)
def test_a_refused_file_changes_nothing(block, tmp_path, changes, message):
    values = {name: p.data() + 1 for name, p in block.collect_params().items()} | changes
    mx.nd.save(tmp_path / "bad", {name: x for name, x in values.items() if x is not None})
    with pytest.raises(mx.MXNetError, match=message):
        block.load_parameters(tmp_path / "bad")
    assert_computes(block, WEIGHT)


def test_an_imported_block_trains_and_keeps_its_states_out_of_the_trainer(block):
    trainer = mx.gluon.Trainer(block.collect_params(), "sgd", {"learning_rate": 1})
    with mx.autograd.record(train_mode=False):
        y = block(mx.nd.ones((1, 3)))
    y.backward(train_mode=False)
    trainer.step(1)
    assert_allclose(block.params["fc_weight"].data().asnumpy(), WEIGHT - 0.5, atol=1e-6)
    assert (block.params["bn_moving_var"].data().asnumpy() == 3).all()


def test_one_context_serves_inputs_of_any(block, tmp_path):
    block.export(tmp_path / "e")
    for ctx in (mx.cpu(1), [mx.cpu(1), mx.cpu(2)]):
        loaded = mx.gluon.SymbolBlock.imports(tmp_path / "e-symbol.json", "data", ctx=ctx)
        loaded.collect_params().reset_ctx(ctx)
        loaded.load_parameters(tmp_path / "e-0000.params", ctx)
        assert_computes(loaded, WEIGHT)


def test_parameters_that_must_be_codes_have_that_dtype():
    parameters = mx.gluon.SymbolBlock(network(), mx.sym.var("data")).collect_params()
    assert parameters["fc_weight_quantize"].dtype == np.int8
    assert parameters["fc_weight_quantize_min"].dtype == np.float32
