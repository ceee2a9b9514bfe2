import json
from pathlib import Path

import pytest

import addback as mx

SHAPE = (1, 3, 6, 6)


def test_a_whole_checkpoint_will_run(addback, save, net):
    save(net, data=SHAPE)
    status, out, _ = addback("check net")
    assert status == 0 and "inputs: 'data'\n" in out and "will run" in out
    status, out, _ = addback("check net-symbol.json --shape data=2,3,6,6")
    assert status == 0 and "'softmax_output': (2, 5)" in out


def test_the_parameter_file_names_its_checkpoint_and_epoch(addback, refusal, save, net):
    for epoch in (3, 4):
        save(net, epoch, data=SHAPE)
    status, out, _ = addback("check net-0003.params")
    assert status == 0 and "epoch 3:" in out
    assert addback("plan net-0003.params --shape data=2,3,6,6")[0] == 0
    assert "is of epoch 3" in refusal("check net-0003.params --epoch 4")
    assert "rename" in refusal("check net.params")


def test_every_missing_operator_attribute_and_parameter_is_listed(addback, save, net):
    args, aux = save(net, data=SHAPE)
    del args["conv_bias"], args["fc_weight"], aux["norm_moving_var"]
    mx.model.save_checkpoint("net", 0, None, args, aux)
    graph = json.loads(net.tojson())
    nodes = {node["name"]: node for node in graph["nodes"]}
    nodes["norm"]["op"], nodes["act"]["op"] = "OddNorm", "OddActivation"
    nodes["act"]["inputs"][0][1] = 2
    nodes["fc"]["attrs"]["sparkle"] = "1"
    Path("net-symbol.json").write_text(json.dumps(graph))
    status, out, _ = addback("check net")
    assert status == 1
    for name in ("OddNorm", "OddActivation", "sparkle"):
        assert repr(name) in out
    assert [line.split()[-1] for line in out.splitlines() if "missing parameter" in line] == [
        "'conv_bias'",
        "'norm_moving_var'",
        "'fc_weight'",
    ]


def test_every_misshapen_parameter_is_listed(addback, save, net):
    save(net, data=SHAPE)
    status, out, _ = addback("check net --shape data=1,1,8,8")
    assert status == 1
    assert "'conv_weight' has shape (4, 3, 3, 3), expected (4, 1, 3, 3)" in out
    assert "'fc_weight' has shape (5, 64), expected (5, 144)" in out


def test_a_graph_without_parameters_will_not_run(addback, net):
    net.save("net-symbol.json")
    status, out, _ = addback("check net")
    assert status == 1 and "net-0000.params" in out


@pytest.mark.parametrize("text", ["", "{", "[]", '{"nodes": [3]}', '{"nodes": [], "heads": []}'])
def test_a_damaged_graph_is_named(refusal, text):
    Path("net-symbol.json").write_text(text)
    assert "net-symbol.json" in refusal("check net")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "COMMAND"),
        ("check absent", "absent-symbol.json"),
        ("check net --shape 1,2", "data=1,3,224,224"),
        ("check net --shape data=1,0", "positive"),
        ("check net --shape data=1 --shape data=2", "two shapes"),
    ],
)
def test_a_bad_command_line_is_refused(refusal, line, cause):
    assert cause in refusal(line)
