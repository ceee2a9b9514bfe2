"""tools/benchmark, with addback alone."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import addback as mx
from tools.benchmark import workloads
from tools.benchmark.layers import read_layers

ROOT = Path(__file__).parents[2]


@pytest.mark.skipif(sys.platform != "linux", reason="the tool reads /proc")
def test_a_graph_file_is_measured_and_its_figures_are_saved(tmp_path):
    hidden = mx.sym.relu(mx.sym.BatchNorm(mx.sym.var("data")))
    mx.sym.FullyConnected(hidden, num_hidden=3).save(str(tmp_path / "tiny-symbol.json"))

    def run(arguments):
        command = [sys.executable, "-m", "tools.benchmark", *arguments.split()]
        env = {**os.environ, "PYTHONPATH": str(ROOT)}
        return subprocess.check_output(command, cwd=tmp_path, env=env, text=True)

    table = run("--symbol tiny-symbol.json --shape data=4,8 --peers --rounds 1 --json saved.json")
    figures = json.loads((tmp_path / "saved.json").read_text())["rows"]["tiny"]["figures"]
    assert list(figures) == ["addback"]
    assert min(figures["addback"].values()) > 0
    assert f"| tiny | {figures['addback']['milliseconds']:.2f} | - |" in table
    assert f"addback {mx.__version__}" in table
    assert run("--from-json saved.json") == table


def test_the_converters_read_every_network_of_the_table(tmp_path):
    kinds = set()
    for workload in (row for row in workloads.table(None, None) if row.symbol is not None):
        assert None not in workload.symbol.infer_shape(**workload.shapes)
        workload.symbol.save(str(tmp_path / "symbol.json"))
        kinds.update(layer.kind for layer in read_layers(tmp_path / "symbol.json")[0])
    assert kinds >= {"attention", "lstm", "bilinear", "nearest"}
