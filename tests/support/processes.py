"""Running a test's body in an interpreter of its own, where a crash or a hang is a failure."""

import functools
import os
import subprocess
import sys
from pathlib import Path

_RUNNER = """
import ast, faulthandler, runpy, sys
faulthandler.enable()
runpy.run_path(sys.argv[1])[sys.argv[2]].__wrapped__(**ast.literal_eval(sys.argv[3]))
"""


def in_own_process(test):
    """The test's parameters must be literals. It gets two threads, so that OpenMP has a pool."""

    @functools.wraps(test)
    def launch(**parameters):
        environment = os.environ | {
            "OMP_NUM_THREADS": "2",
            "OMP_WAIT_POLICY": "passive",
            "OPENBLAS_NUM_THREADS": "1",
            "PYTHONPATH": os.pathsep.join([str(Path(__file__).parents[1]), *sys.path]),
        }
        where = [test.__code__.co_filename, test.__name__, repr(parameters)]
        command = [sys.executable, "-c", _RUNNER, *where]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stderr

    return launch
