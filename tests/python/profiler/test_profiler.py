import json

import pytest

import addback as mx


@pytest.fixture
def trace(tmp_path):
    path = tmp_path / "trace.json"
    mx.profiler.set_config(filename=str(path), aggregate_stats=True)
    mx.profiler.dumps(reset=True)
    yield path
    mx.profiler.dump()


def counts():
    totals = json.loads(mx.profiler.dumps(format="json"))["Time"]
    return {name: row["Count"] for rows in totals.values() for name, row in rows.items()}


def test_only_calls_between_run_and_stop_are_recorded(trace):
    x = mx.nd.ones(3)
    for change in (mx.profiler.set_state, mx.profiler.resume, mx.profiler.pause) * 2:
        change()
        assert mx.nd.sqrt(x + 1 + 2).asnumpy().tolist() == [2, 2, 2]
    assert counts() == {"_plus_scalar": 4, "sqrt": 2}


def test_the_trace_has_the_steps_of_an_executor_and_the_users_marks(trace):
    net = mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=2, name="fc")
    exe, domain = net.simple_bind(mx.cpu(), data=(4, 3)), mx.profiler.Domain("mine")
    mx.profiler.set_state("run")
    task, counter = domain.new_task("batch"), domain.new_counter("seen", 3)
    task.start()
    exe.forward()
    task.stop()
    mx.profiler.dump(finished=False)
    counter += 2
    domain.new_marker("done").mark()
    mx.profiler.dump()
    events = {event["name"]: event for event in json.loads(trace.read_text())["traceEvents"]}
    outer, inner = events["batch"], events["FullyConnected"]
    assert outer["ts"] < inner["ts"] < inner["ts"] + inner["dur"] < outer["ts"] + outer["dur"]
    assert inner["args"]["node"] == "fc"
    assert (events["seen"]["args"], events["done"]["ph"]) == ({"seen": 5}, "i")
    assert "FullyConnected" in mx.profiler.dumps(reset=True)
    assert not counts()


def test_an_unknown_setting_is_named():
    with pytest.raises(mx.MXNetError, match="file_name"):
        mx.profiler.set_config(file_name="x")
