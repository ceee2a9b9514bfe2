import xml.etree.ElementTree as ET
from pathlib import Path

import addback as mx
from addback.cli.drawing import dependencies

SVG = "{http://www.w3.org/2000/svg}"


def test_the_plan_is_the_executors_and_needs_no_parameters(addback, net):
    net.save("net-symbol.json")
    plan = net.simple_bind(mx.cpu(), "null", data=(2, 3, 6, 6)).plan()
    assert addback("plan net --shape data=2,3,6,6") == (0, f"{plan}\n", "")


def test_training_can_be_planned_and_timed(addback, save, net):
    save(net, data=(1, 3, 6, 6))
    status, out, _ = addback("plan net --shape data=2,3,6,6 --grad-req add --profile")
    assert status == 0 and "kAddTo" in out and "GFLOP/s" in out


def test_the_drawing_has_every_step_and_keeps_names_as_text(addback):
    x = mx.sym.Convolution(mx.sym.var("data"), kernel=(3, 3), num_filter=16, name='<b>&"\x01')
    x = mx.sym.tanh(x, attr={"__library__": "numpy"})
    x.save("net-symbol.json")
    assert addback("plan net --shape data=1,8,6,6 --svg plan.svg")[0] == 0
    steps = x.simple_bind(mx.cpu(), "null", data=(1, 8, 6, 6)).plan().steps
    groups = ET.parse("plan.svg").findall(f"{SVG}g")
    assert len(groups) == len(steps)
    colours = set()
    for group, step in zip(groups, steps):
        text = " ".join(group.itertext())
        assert step.kind in text and step.reqs[0].name in text
        colours.add((step.library, group.find(f"{SVG}rect").get("fill")))
    assert len(colours) == len(dict(colours)) == len({fill for _, fill in colours}) > 1
    assert '<b>&"\\x01' in " ".join(groups[0].itertext())


def test_arrows_follow_the_values():
    first = mx.sym.sin(mx.sym.var("data"))
    net = first * mx.sym.cos(first)
    steps = net.simple_bind(mx.cpu(), "null", data=(2, 3)).plan().steps
    assert dependencies(steps) == [(0, 1), (0, 2), (1, 2)]


def test_each_part_of_a_concat_has_its_arrow():
    data = mx.sym.var("data")
    net = mx.sym.sin(mx.sym.concat(mx.sym.tanh(data), mx.sym.exp(data)))
    steps = net.simple_bind(mx.cpu(), "null", data=(2, 3)).plan().steps
    assert dependencies(steps) == [(0, 2), (1, 2)]


def test_bad_requests_are_refused(refusal, net):
    net.save("net-symbol.json")
    assert "'data' with --shape" in refusal("plan net")
    assert "'image'" in refusal("plan net --shape image=1,3,6,6")
    assert "net-0003.params" in refusal("plan net --shape data=1,3,6,6 --epoch 3")
    assert "absent/plan.svg" in refusal("plan net --shape data=1,3,6,6 --svg absent/plan.svg")
    assert not Path("absent").exists()
