"""Jobs under a real mpiexec."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import addback as mx

RANKS = Path(__file__).with_name("ranks.py")
EXAMPLE = Path(__file__).parents[4] / "examples" / "train_distributed.py"
MPIEXEC = Path(sys.executable).with_name("mpiexec")
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}


def start(ranks, *arguments):
    command = [MPIEXEC, "-n", str(ranks), sys.executable, *arguments]
    return subprocess.Popen(
        command, env=ENVIRONMENT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def run(ranks, *arguments, succeeds=True):
    with start(ranks, *arguments) as job:
        try:
            output = job.communicate(timeout=120)[0]
        finally:
            job.terminate()
    assert (job.returncode == 0) == succeeds, output
    return output


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("alone")
    subprocess.run([sys.executable, RANKS, "alone", folder], check=True)
    return folder


@pytest.mark.parametrize("ranks", [2, 3])
def test_ranks_train_as_one_process_does(ranks, alone, tmp_path):
    run(ranks, RANKS, "train", tmp_path)
    for title in ("fit", "add", "uneven"):
        first, *others = (dict(np.load(tmp_path / f"{title}{rank}.npz")) for rank in range(ranks))
        assert all(np.isfinite(x).all() for x in first.values())  # NaN would equal NaN below
        for other in others:
            np.testing.assert_equal(other, first)
        if title != "uneven":
            wanted = dict(np.load(alone / f"{title}0.npz"))
            assert len(wanted) == 4
            for name, want in wanted.items():
                np.testing.assert_allclose(first[name], want, atol=2e-6, err_msg=f"{title} {name}")
    assert {path.name[:5] for path in tmp_path.glob("rank*")} == {"rank0"}
    assert np.load(tmp_path / "threads1.npy") == max(len(os.sched_getaffinity(0)) // ranks, 1)


@pytest.mark.parametrize(
    ("scenario", "cause"),
    [
        ("raises", "rank 1 ends the job: ValueError: a bad batch"),
        ("early", "ValueError: no data here"),
        ("exits", "rank 1 is about to exit"),
        ("dies", "signal 9"),
        (
            "shapes",
            "as float32(3,), but rank 1 has 'dense_bias' as float32(4,)",
        ),
        ("names", "but rank 1 has 'dense1_bias'"),
    ],
)
def test_a_fault_in_one_rank_ends_the_job_with_its_cause(scenario, cause, tmp_path):
    assert cause in run(2, RANKS, scenario, tmp_path, succeeds=False)


def test_a_killed_job_resumes_from_its_last_whole_checkpoint(tmp_path):
    whole, cut = str(tmp_path / "whole"), str(tmp_path / "cut")
    output = run(2, EXAMPLE, "--prefix", whole, "--epochs", "3")
    assert float(output.split()[-1]) > 0.9
    with start(2, EXAMPLE, "--prefix", cut, "--epochs", "1000") as job:
        while mx.model.latest_epoch(cut, optimizer_states=True) is None and job.poll() is None:
            time.sleep(0.005)
        job.send_signal(signal.SIGKILL)
        job.communicate(timeout=120)
    # As if it had been killed between the two files of epoch 3, and had got no further.
    for path in tmp_path.glob("cut-*.states"):
        if int(path.stem[-4:]) >= 3:
            path.unlink()
    Path(f"{cut}-0003.params").write_bytes(Path(f"{cut}-0001.params").read_bytes())
    resumed = run(2, EXAMPLE, "--prefix", cut, "--epochs", "3")
    assert "Epoch[0]" in output and "Epoch[0]" not in resumed
    assert Path(f"{cut}-0003.params").read_bytes() == Path(f"{whole}-0003.params").read_bytes()
