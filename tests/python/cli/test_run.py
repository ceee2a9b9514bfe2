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


def test_a_script_that_cannot_run_on_addback_is_refused(refusal, tmp_path, monkeypatch):
    monkeypatch.delattr(os, "execve")  # it would replace the test process
    assert "SCRIPT" in refusal("run")
    assert "absent.py" in refusal("run absent.py")
    (tmp_path / "app.py").touch()
    (tmp_path / "mxnet.py").touch()
    assert "mxnet.py first" in refusal("run app.py")
