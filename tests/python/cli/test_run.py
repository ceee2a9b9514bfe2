import os
import subprocess
import sys

import pytest

SCRIPT = """
import multiprocessing, os, sys
os.environ["OMP_NUM_THREADS"] = "3"
import mxnet.ndarray as F
import mxnet as mx
import neighbour

def work(n):
    return mx.__name__, F.ones(n).sum().asscalar()

if __name__ == "__main__":
    print(sys.argv, mx.get_num_threads())
    for method in ("fork", "spawn"):
        with multiprocessing.get_context(method).Pool(1) as pool:
            print(*pool.apply_async(work, [4]).get(60))
    sys.exit(7)
"""


@pytest.mark.parametrize("target", [["app.py"], ["-m", "app"]], ids=["file", "module"])
def test_a_script_and_its_children_get_addback(tmp_path, target):
    (tmp_path / "app.py").write_text(SCRIPT)
    (tmp_path / "neighbour.py").touch()
    (tmp_path / "installed").mkdir()
    (tmp_path / "installed" / "mxnet.py").write_text("raise SystemExit('the other mxnet')")
    arguments = ["--help", "-m", "--", "a b"]
    result = subprocess.run(
        [sys.executable, "-m", "addback", "run", *target, *arguments],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": str(tmp_path / "installed")},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 7, result.stderr
    first, *children = result.stdout.splitlines()
    assert first.endswith(f"app.py', {str(arguments)[1:]} 3")
    assert children == ["addback 4.0"] * 2


OLD_SCRIPT = """
import multiprocessing, pickle, sys
assert "numpy" not in sys.modules and sys.customized
import numpy as np
from numpy import NaN, product

def work(n):
    return np.zeros(n, np.int).dtype == int and np.asscalar(np.ones(1, np.float))

if __name__ == "__main__":
    assert np.object is object and np.str is str and np.ones(1, np.bool).dtype == bool
    assert NaN != NaN and np.Inf == -np.NINF and product([2, 3]) == 6 and np.float_ is np.float64
    x = np.fromstring(np.arange(4, dtype="u1").tostring(), np.uint8)
    x[0] = 5
    x.itemset(1, 9)
    assert x.tolist() == [5, 9, 2, 3] and x.ptp() == 7
    assert np.fromstring("1 2", int, sep=" ").tolist() == [1, 2]
    assert np.in1d([[5, 0]], x).tolist() == [True, False] and np.asfarray(x).dtype == float
    assert np.reshape(x, newshape=(2, 2)).shape == (2, 2)
    assert np.percentile(x, 50, interpolation="lower") == 3
    assert pickle.loads(pickle.dumps(np.reshape)) is np.reshape

    class Duck:
        def __array_function__(self, function, *_):
            return {np.reshape: "mine"}[function]

    assert np.reshape(Duck(), 1) == "mine"
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply_async(work, [4]).get(60) == 1

    import mxnet as mx
    free, total = mx.context.gpu_memory_info(0)
    assert 0 < free <= total
    print((mx.nd.ones(2, mx.gpu()) * 2).context, mx.context.num_gpus(), *mx.test_utils.list_gpus())
"""


def test_a_script_for_an_old_numpy_and_a_gpu_runs(tmp_path):
    (tmp_path / "app.py").write_text(OLD_SCRIPT)
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "sitecustomize.py").write_text("import sys; sys.customized = True")
    result = subprocess.run(
        [sys.executable, "-m", "addback", "run", "--gpu-as-cpu", tmp_path / "app.py"],
        env={**os.environ, "PYTHONPATH": str(tmp_path / "site")},
        capture_output=True,
        text=True,
    )
    assert result.stdout == "gpu(0) 1 0\n", result.stderr


def test_a_script_that_cannot_run_on_addback_is_refused(refusal, tmp_path, monkeypatch):
    monkeypatch.delattr(os, "execve")  # it would replace the test process
    assert "SCRIPT" in refusal("run")
    assert "absent.py" in refusal("run absent.py")
    (tmp_path / "app.py").touch()
    (tmp_path / "mxnet.py").touch()
    assert "mxnet.py first" in refusal("run app.py")
