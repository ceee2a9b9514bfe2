import numpy as np
import pytest
from support import quantizable as q

import addback as mx
from addback.contrib.quantization import quantize_net, quantize_net_v2
from addback.gluon import nn


class Net(nn.HybridBlock):
    def __init__(self):
        super().__init__(prefix="net_")
        with self.name_scope():
            self.body, self.head = nn.HybridSequential(), nn.Dense(5, prefix="head_")
            self.body.add(nn.Conv2D(8, 3), nn.BatchNorm(), nn.Activation("relu"), nn.Dropout(0.5))

    def hybrid_forward(self, F, x, y):
        features = self.body(x + y)
        return self.head(features), [features]


@pytest.fixture
def net():
    mx.random.seed(0)
    block = Net()
    block.initialize(mx.init.Xavier())
    return block


def inputs():
    return mx.nd.array(q.data(1)), mx.nd.array(q.data(2))


def loader():
    return mx.gluon.data.DataLoader(mx.gluon.data.ArrayDataset(*inputs(), np.arange(4)), 3)


def flat(outputs):
    scores, (features,) = outputs
    return scores, features


@pytest.mark.parametrize("mode", ["none", "naive", "entropy"])
@pytest.mark.parametrize("hybridized", [False, True])
def test_a_loader_with_labels_and_nested_outputs(net, mode, hybridized):
    net.hybridize(hybridized)
    expected, graph = flat(net(*inputs())), net._cached_graph
    block = quantize_net(net, calib_data=loader(), calib_mode=mode)
    block.hybridize(static_alloc=True, static_shape=True)
    assert 0 < q.error(flat(block(*inputs())), expected) < 0.03
    assert (net._active, net._cached_graph) == (hybridized, graph)
    assert q.error(flat(net(*inputs())), expected) == 0


def test_targets_that_only_training_reads_are_no_inputs():
    class Detector(Net):
        def hybrid_forward(self, F, x, *targets):
            y = self.head(self.body(x))
            return y - targets[0] if mx.autograd.is_training() else y

    net, x = Detector(), inputs()[0]
    net.initialize()
    assert q.error([quantize_net(net, calib_data=loader(), calib_mode="naive")(x)], [net(x)]) < 0.03


def test_shapes_alone_and_matches(net):
    shapes = [mx.io.DataDesc(name, q.SHAPE) for name in "xy"]
    block = quantize_net(net, data_shapes=shapes, exclude_layers_match=["head"])
    assert [name for name in block.collect_params() if "codes" in name] == [
        "net_conv0_weight_codes"
    ]
    net.head.weight.data()[:] = 0
    assert block.collect_params()["net_head_weight"].data().asnumpy().any()
    with pytest.raises(mx.MXNetError, match="data_shapes"):
        quantize_net(net)


def test_it_is_exported_imported_saved_and_loaded(net, tmp_path):
    block = quantize_net_v2(net, calib_data=loader(), calib_mode="naive")
    expected, prefix = flat(block(*inputs())), str(tmp_path / "net")
    block.export(prefix)
    block.save_parameters(f"{prefix}.params")
    graph, names = f"{prefix}-symbol.json", ["data0", "data1"]
    imported = nn.SymbolBlock.imports(graph, names, f"{prefix}-0000.params")
    assert q.error(imported(*inputs()), expected) == 0
    loaded = nn.SymbolBlock.imports(graph, names)
    loaded.load_parameters(f"{prefix}.params")
    assert q.error(loaded(*inputs()), expected) == 0


def test_a_symbol_block_with_an_iterator_and_a_collector_of_ones_own():
    class Doubling:
        def __init__(self):
            self.min_max_dict = {}

        def collect(self, name, arr):
            self.min_max_dict[name.decode()] = 2 * arr.min().asscalar(), 2 * arr.max().asscalar()

    symbol, args, _ = q.model(q.dense)
    net = nn.SymbolBlock(symbol, mx.sym.var("data"))
    net.collect_params().load_dict(args)
    options = {"calib_data": mx.io.NDArrayIter(q.data(), batch_size=4)}
    block = quantize_net_v2(net, calib_mode="customize", LayerOutputCollector=Doubling(), **options)
    found = q.ranges(block(mx.sym.var("data")))
    assert found == {"data_quantize": (2 * q.data().min(), 2 * q.data().max())}
    with pytest.raises(mx.MXNetError, match="needs calib_mode 'customize'"):
        quantize_net_v2(net, calib_mode="naive", LayerOutputCollector=Doubling(), **options)


@mx.util.use_np
def test_numpy_mode():
    net = nn.HybridSequential()
    net.add(nn.Conv2D(8, 3, activation="relu"), nn.MaxPool2D(), nn.Dense(5))
    net.initialize(mx.init.Xavier())
    x = mx.np.array(q.data())
    found = quantize_net(net, calib_data=[x], calib_mode="naive")(x)
    assert isinstance(found, mx.np.ndarray)
    assert 0 < q.error([found], [net(x)]) < 0.03


@pytest.mark.parametrize("calibrated_on", ["float32", "uint8"])
def test_bytes_are_the_numbers_themselves(calibrated_on):
    block = nn.HybridSequential()
    block.add(nn.Flatten(), nn.Dense(16))
    block.initialize()
    x = mx.nd.array(q.data() * 50 + 50).round()
    small = quantize_net(
        block, "auto", "smart", calib_data=[x.astype(calibrated_on)], calib_mode="naive"
    )
    assert q.error([small(x.astype("uint8"))], [block(x)]) < 0.03


def test_float32_inputs_are_not_copied_on_their_way_to_codes(net, tmp_path):
    small = quantize_net(net, calib_data=loader(), calib_mode="naive")
    small(*inputs())
    small.export(str(tmp_path / "net"))
    symbol = mx.sym.load(str(tmp_path / "net-symbol.json"))
    plan = symbol.simple_bind(mx.cpu(), "null", data0=q.SHAPE, data1=q.SHAPE).plan()
    assert not [step for step in plan.steps if step.node.endswith("_numbers")]
    assert any(name.endswith("_numbers") for name in q.nodes(symbol))
