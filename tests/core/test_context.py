from concurrent.futures import ThreadPoolExecutor

import pytest

import addback as mx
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


def zeros_inside(place):
    with place:
        return mx.nd.zeros(2)


def predicted(place):
    module = mx.mod.Module(-mx.sym.var("data"), label_names=None, context=place)
    module.bind([("data", (1, 2))], for_training=False)
    module.init_params()
    module.forward(mx.io.DataBatch([mx.nd.ones((1, 2))]))
    return module.get_outputs()[0]


PUT = {
    "module": predicted,
    "zeros": lambda place: mx.nd.zeros(2, str(place)),
    "array": lambda place: mx.nd.array([1], place) + 1,
    "sample": lambda place: mx.nd.random.uniform(shape=2, ctx=place),
    "copy": lambda place: mx.nd.ones(2).as_in_context(place),
    "inside": zeros_inside,
    "bind": lambda place: (-mx.sym.var("x")).simple_bind(place, x=(2,)).forward()[0],
}


def test_a_gpu_can_be_named():
    with gpu(1) as place:
        assert current_context() == place == Context("gpu", 1) != gpu(0)
    place.empty_cache()
    mx.random.seed(1, place)
    assert (mx.context.num_gpus(), list(mx.test_utils.list_gpus())) == (0, [])


@pytest.mark.parametrize("put", PUT)
def test_arrays_are_on_a_gpu_only_if_the_cpu_stands_in(put, monkeypatch):
    with pytest.raises(MXNetError, match=r"gpu\(1\) is not available.*--gpu-as-cpu"):
        PUT[put](gpu(1))
    monkeypatch.setattr("addback.core.context._gpu_as_cpu", True)
    assert PUT[put](gpu(1)).context == gpu(1)


@pytest.mark.parametrize("ctx", ["float32", 3, [cpu()]])
def test_what_is_no_context_is_refused(ctx):
    with pytest.raises(MXNetError, match=r"mx\.cpu\(\)"):
        check_context(ctx)
