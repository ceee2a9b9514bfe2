"""Scripts written for MXNet, run unedited. The expected figures are from MXNet 1.9.1's runs."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

SCRIPTS = Path(__file__).parents[2] / "examples" / "mxnet_scripts"


@pytest.fixture
def run(tmp_path):
    def results_of(script):
        command = [sys.executable, "-m", "addback", "run", SCRIPTS / script, "results.npz"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stderr
        with np.load(tmp_path / "results.npz") as results:
            return dict(results)

    return results_of


def test_a_detector_serves_changing_sizes(run):
    images = list(run("serve_detector.py").values())
    assert [len(boxes) for boxes in images] == [31, 25, 32, 32, 30, 22, 26]
    assert_allclose(images[1][0], [1, 0.772068, 0.232349, 0, 0.416715, 0.110355], atol=1e-5)
    sums = [97.82683, 81.36161, 97.77926, 95.61072, 98.74726, 70.03019, 86.48963]
    assert_allclose([boxes.sum() for boxes in images], sums, rtol=1e-5)


def test_fine_tuning_from_records(run):
    results = run("fine_tune.py")
    assert results["fixed_change"] == 0
    assert results["accuracy"] == 1
    assert results["probabilities"].shape == (64, 4)
    assert_allclose(results["losses"][[0, 24, 49]], [1.421932, 0.720801, 0.142987], atol=1e-4)
    assert_allclose(results["head_bias"], [0.119046, -0.045544, -0.028522, -0.044980], atol=1e-4)
    last = [0.647223, 0.141160, 0.041940, 0.169678]
    assert_allclose(results["probabilities"][-1], last, atol=1e-4)


def test_an_lstm_trains_with_buckets(run):
    results = run("train_bucketed_lstm.py")
    assert_allclose(results["perplexities"][[0, 114]], [11.987600, 1.180517], rtol=1e-4)
    by_epoch = [5.327177, 1.686878, 1.247034, 1.173613, 1.158324]
    assert_allclose(results["test_perplexities"], by_epoch, rtol=1e-4)
    assert_allclose(results["decode_bias"][:3], [-0.286946, 0.159781, 0.103206], atol=1e-4)
    assert_allclose(np.linalg.norm(results["lstm_weight"]), 37.273407, rtol=1e-4)
