"""Jobs under a real mpiexec."""

import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import addback as mx
from addback.core.quota import quota_in_cores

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
    cores = len(os.sched_getaffinity(0))
    usable = min(cores, quota_in_cores() or cores)
    assert np.load(tmp_path / "threads1.npy") == max(usable // ranks, 1)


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


def script(body):
    return "-c", f"import os, sys, time\nrank = int(os.environ['PMI_RANK'])\n{body}"


IMPORT, CREATE = "import addback as mx\n", "kv = mx.kv.create('dist_sync')\n"


@pytest.mark.parametrize(
    ("body", "who"),
    [
        (f"{IMPORT}if rank: sys.exit(0)\ntime.sleep(1)\n{CREATE}", "rank 1"),
        (f"{IMPORT}if rank: time.sleep(1); sys.exit(3)\n{CREATE}", "rank 1"),
        (f"{IMPORT}if rank: {CREATE}", "rank 0"),
        (f"{IMPORT}from mpi4py import MPI\nif not rank: {CREATE}", "rank 1"),
        (f"if rank: sys.exit(0)\n{IMPORT}{CREATE}", "a rank on .*"),
        (f"{IMPORT}if rank: os._exit(0)\n{CREATE}", "a rank on .*"),
    ],
    ids=["first", "last", "at its end", "with its own MPI", "before the import", "abruptly"],
)
def test_a_rank_that_leaves_before_the_store_ends_the_job(body, who):
    output = run(2, *script(body), succeeds=False)
    assert re.search(f"{who} exited before it created the kvstore", output), output


@pytest.mark.parametrize(
    "body",
    [
        f"{IMPORT}time.sleep(rank)",
        f"if rank: {IMPORT}",
        f"{IMPORT}from mpi4py import MPI\nMPI.COMM_WORLD.Barrier()",
        f"{IMPORT}from mpi4py import MPI\nMPI.Finalize()",
        f"{IMPORT}if rank: os.system(sys.executable + ' -c \"import addback\"'); time.sleep(2)\n"
        + CREATE,
    ],
    ids=["no store", "one import", "own MPI", "finalized", "a child leaves while others wait"],
)
def test_a_job_in_which_none_waits_in_vain_ends_normally(body):
    assert run(2, *script(f"{body}\nprint('done')")).replace("\n", "") == "donedone"


def test_states_travel_in_pieces_and_every_dtype_arrives_exactly(tmp_path):
    run(2, RANKS, "exact", tmp_path)
    first, second = (dict(np.load(tmp_path / f"exact{rank}.npz")) for rank in range(2))
    np.testing.assert_equal(second, first)
    np.testing.assert_equal(second["state"], np.arange(100))
    assert second["first"].tolist() == [True, False, False]
    assert second["any"].tolist() == [True, True, False]
    assert second["ids"].tolist() == [2**54 + 3]


@pytest.mark.parametrize(
    ("scenario", "cause"),
    [
        ("one optimizer", "rank 0 has SGD, but rank 1 has no optimizer"),
        ("rates", "rank 0 has lr=0.1, but rank 1 has lr=0.2"),
        ("drifts", "'dense_bias' differs between rank 0 and rank 1"),
    ],
)
def test_ranks_that_would_take_different_steps_are_refused(scenario, cause, tmp_path):
    assert cause in run(2, RANKS, scenario, tmp_path, succeeds=False)


def test_only_stored_rows_travel_and_tables_are_compared():
    output = run(3, RANKS.with_name("sparse_ranks.py"), succeeds=False)
    assert "trained" in output, output
    assert "'weight' differs between rank 0 and rank 1" in output, output


def test_gluon_trains_as_one_process_does_and_refuses_unequal_batch_sizes():
    output = run(2, RANKS.with_name("gluon_ranks.py"), succeeds=False)
    assert "trained" in output and "rescale_grad=0.5" in output, output
