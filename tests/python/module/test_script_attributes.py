import pytest

import addback as mx

LINE = mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=1, no_bias=True, name="fc")


def served(net, tmp_path):
    mx.model.save_checkpoint(tmp_path / "net", 0, net, {"fc_weight": mx.nd.array([[2, 3]])}, {})
    module = mx.mod.Module.load(tmp_path / "net", 0, label_names=None)
    module.bind([("data", (1, 2))], module._label_shapes, for_training=False)
    return module


def test_an_edit_to_the_parameters_reaches_the_module(tmp_path):
    module = served(LINE, tmp_path)
    module._arg_params["fc_weight"] = mx.nd.array([[1, 5]])
    assert module.predict(mx.nd.ones((1, 2))).asscalar() == 6
    assert (module._param_names, module._context) == (["fc_weight"], [mx.cpu()])
    with pytest.raises(mx.MXNetError, match="cannot be set"):
        module._symbol = LINE * 2


def test_an_unsaved_start_state_is_zero(tmp_path):
    assert served(LINE + mx.sym.var("h"), tmp_path).predict(mx.nd.ones((1, 2))).asscalar() == 5


@pytest.mark.parametrize("name", ["scale", "scale_weight"])
def test_an_unsaved_weight_is_an_error(name, tmp_path):
    with pytest.raises(mx.MXNetError, match=f"no value is given for the parameter '{name}'"):
        served(mx.sym.broadcast_mul(LINE, mx.sym.var(name, shape=(1, 1))), tmp_path)


def test_a_bucket_saves_as_a_module(tmp_path):
    module = mx.mod.BucketingModule(lambda key: (LINE * key, ["data"], None), 3)
    module.bind([("data", (1, 2))])
    module.init_params(mx.init.One())
    module.switch_bucket(2, [("data", (1, 2))])
    for bucket, expected in ((module._curr_module, 4), (module._buckets[3], 6)):
        bucket.save_checkpoint(tmp_path / "net", 0)
        net, args, _ = mx.model.load_checkpoint(tmp_path / "net", 0)
        assert net.eval(data=mx.nd.ones((1, 2)), **args)[0].asscalar() == expected
    with pytest.raises(mx.MXNetError, match="bucket 3 to be current"):
        module._buckets[3].get_outputs()


def test_a_monitor_callback_follows_the_module_to_other_shapes(tmp_path):
    module, seen = served(mx.sym.negative(LINE, name="flip"), tmp_path), []
    module._exec_group.execs[0].set_monitor_callback(
        lambda name, x: seen.append((name.decode(), x.sum().asscalar())), monitor_all=True
    )
    module.predict(mx.nd.ones((2, 2)))
    assert seen == [
        ("data", 4),
        ("fc_data", 4),
        ("fc_weight", 5),
        ("fc_weight", 5),
        ("fc_output", 10),
        ("flip_input0", 10),
        ("flip_output", -10),
    ]
