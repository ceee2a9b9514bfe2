"""oneDNN's kernels are right whatever OpenMP grants, and whenever a signal arrives."""

import ctypes
import signal

import numpy as np
import pytest
from support.native import Problem, Run, forced
from support.processes import in_own_process

import addback as mx

S = mx.sym


def check_gradients(threads=8):
    grouped = S.Convolution(S.var("data"), kernel=(3, 3), num_filter=32, num_group=2)
    problem = Problem(S.FullyConnected(grouped, num_hidden=64), (16, 32, 12, 12))
    with forced(threads), mx.kernels.prefer("onednn"):
        problem.check_executor(Run(threads), 1e-5)


@in_own_process
def check_in_own_process():
    check_gradients()


@pytest.mark.parametrize(
    "setting", ["OMP_THREAD_LIMIT=3", "OMP_DYNAMIC=true", "OMP_MAX_ACTIVE_LEVELS=0"]
)
def test_openmp_is_told_to_grant_fewer_threads(setting, monkeypatch):
    monkeypatch.setenv(*setting.split("="))
    check_in_own_process()


@in_own_process
def test_inside_another_librarys_parallel_region():
    openmp, finished = ctypes.CDLL("libgomp.so.1"), []

    @ctypes.CFUNCTYPE(None, ctypes.c_void_p)
    def region(_):
        if openmp.omp_get_thread_num() == 1:
            check_gradients()
            finished.append(True)

    openmp.GOMP_parallel(region, None, 2, 0)
    assert finished


@in_own_process
def test_signals_during_a_product():
    # faulthandler's stack for signals would hide the fault.
    assert ctypes.CDLL(None).sigaltstack((ctypes.c_long * 3)(0, 2, 0), None) == 0  # SS_DISABLE
    a, b, arrived = mx.nd.ones((64, 512)), mx.nd.ones((512, 256)), []
    signal.signal(signal.SIGALRM, lambda *_: arrived.append(True))
    signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
    while len(arrived) < 200:
        np.testing.assert_array_equal(mx.nd.dot(a, b)[0].asnumpy(), 512)
    signal.setitimer(signal.ITIMER_REAL, 0)
