from concurrent.futures import ThreadPoolExecutor

import pytest

from addback.core.context import Context, check_context, cpu, cpu_pinned, current_context, gpu
from addback.core.errors import MXNetError


def test_contexts_compare_by_type_and_index():
    assert len({cpu(), Context("cpu", 0), Context(cpu()), cpu(1), cpu_pinned()}) == 3
    assert (str(cpu(1)), cpu_pinned().device_typeid) == ("cpu(1)", 3)


def test_with_nests_and_stays_in_its_thread():
    outer = cpu(1)
    with outer, cpu(2):
        with outer, ThreadPoolExecutor(1) as pool:
            assert (current_context(), pool.submit(current_context).result()) == (outer, cpu())
        assert current_context() == cpu(2)
    assert current_context() == cpu()


@pytest.mark.parametrize("ask", [gpu, lambda: Context("gpu"), lambda: check_context("gpu(0)")])
def test_a_gpu_is_refused(ask):
    with pytest.raises(MXNetError, match=r"gpu\(0\) is not available"):
        ask()


@pytest.mark.parametrize("ctx", ["float32", 3, [cpu()]])
def test_what_is_no_context_is_refused(ctx):
    with pytest.raises(MXNetError, match=r"mx\.cpu\(\)"):
        check_context(ctx)
