import os
import re

import numpy as np
import pytest
from support import quantizable as q

import addback as mx

LINE = "quantize net --calibration x.npy --out small"


@pytest.fixture
def given(tmp_path):
    found = q.model(lambda x: mx.sym.SoftmaxOutput(q.residual(x), name="softmax"))
    mx.model.save_checkpoint(tmp_path / "net", 3, *found)
    np.save(tmp_path / "x.npy", q.data(shape=(11, *q.SHAPE[1:])))
    return found


@pytest.mark.parametrize("mode", ["entropy", "naive", "none"])
def test_it_writes_a_checkpoint_and_reports(addback, given, mode):
    status, output, _ = addback(f"{LINE} --mode {mode} --exclude stem")
    assert status == 0
    assert "small-0003.params, with 5 layers in int8" in output
    assert re.search(r"size: .* MB.*\nspeed: .* ms.*\n.*on the calibration data", output)
    x = np.load("x.npy")
    want, got = (
        q.bound(each, data=x).outputs[0].asnumpy()
        for each in (given, mx.model.load_checkpoint("small", 3))
    )
    pattern = r"softmax_output: RMS error (\S+) at a standard deviation of (\S+), .* in (\d+) of 11"
    error, spread, same = map(float, re.search(pattern, output).groups())
    assert 0 < error < 0.05 * spread
    assert spread == pytest.approx(want.std(), rel=0.01)
    if mode != "none":  # whose ranges depend on the batch
        assert error == pytest.approx(np.sqrt(np.mean((want - got) ** 2)), rel=0.01)
        assert same == (want.argmax(1) == got.argmax(1)).sum()


def test_other_data_to_compare_on(addback, given):
    np.save("y.npy", q.data(5))
    assert re.search(r"on the test data:\n.* of 8\n", addback(f"{LINE} --test y.npy y.npy")[1])


def test_a_graph_of_one_batch_size_gets_its_files_whole(addback, given):
    fixed = q.model(lambda x: q.dense(mx.sym.reshape(x, (11, 800))), data=(11, *q.SHAPE[1:]))
    mx.model.save_checkpoint("net", 3, *fixed)
    assert "for data (11, 8, 10, 10)" in addback(LINE)[1]


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ("--out ./net", "would replace ./net-symbol.json"),
        ("--out absent/net", "no folder absent"),
        ("--out other", "would replace the graph of other-0001.params"),
        ("--exclude steam", "cannot exclude 'steam'"),
        ("--exclude stem a b c shortcut fc", "nothing to quantize"),
        ("--calibration nan.npy", "nan.npy: cannot calibrate: 'data' holds NaN"),
        ("--calibration narrow.npy", "narrow.npy: .*stem"),
        ("--test absent.npy", "absent.npy: cannot read"),
        ("--mean 1", "--mean applies to images"),
    ],
)
def test_a_refusal_writes_nothing(refusal, given, rest, message):
    np.save("nan.npy", q.data() * np.nan)
    np.save("narrow.npy", q.data()[:, :3])
    mx.model.save_checkpoint("other", 1, *given)
    before = sorted(os.listdir())
    assert re.search(message, refusal(f"{LINE} {rest}"))
    assert sorted(os.listdir()) == before


def test_a_quantized_checkpoint_is_refused(refusal, given):
    mx.model.save_checkpoint("net", 3, *q.quantized(given))
    assert "quantized already" in refusal(LINE)


def test_a_first_file_of_another_shape_is_named(refusal, given):
    np.save("x.npy", q.data()[0])
    assert re.search("x.npy: .*stem", refusal(LINE))


def test_a_read_only_destination_is_refused_before_the_calibration(refusal, given, monkeypatch):
    np.save("x.npy", q.data() * np.nan)
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)  # root may write anywhere
    assert ". is read-only" in refusal(LINE)
