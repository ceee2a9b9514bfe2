"""Whole networks: how their steps are shared among many threads."""

import numpy as np
import pytest
from support.native import busy_share, on_threads

import addback as mx
from tools.benchmark import networks, text_networks

THREADS = 32
# A step that writes no more than this is over before the other threads would have woken.
SMALL = 4096


def resnet50():
    return networks.resnet(networks.bottleneck, 256, [3, 4, 6, 3]), (1, 3, 224, 224)


def transformer():
    """The encoder alone. With AVX-512 the 32 tags make fewer register tiles than threads."""
    return text_networks.transformer(128, layers=2).get_children()[0], (128, 1)


@pytest.mark.parametrize("network", [resnet50, transformer])
def test_no_large_step_leaves_threads_idle(network):
    symbol, shape = network()
    with on_threads(THREADS):
        steps = symbol.simple_bind(mx.cpu(), grad_req="null", data=shape).plan().steps
    large = [step for step in steps if step.flops or step.writes[0].spec.size > SMALL]
    assert "numpy" not in {step.library for step in large}
    # oneDNN shares out a reorder by itself, and does not say how.
    ours = [step for step in large if step.kind != "reorder"]
    assert len(ours) > 10
    assert [s.op for s in ours if busy_share(s.action.pieces, THREADS) < 0.75] == []


@pytest.mark.parametrize("name", ["resnet18", "mobilenetv2"])
@pytest.mark.parametrize("trains", [False, True])
def test_no_bit_depends_on_which_thread_takes_a_piece(name, trains):
    """With more threads than cores, those that run first take over most of the others' pieces."""
    mx.random.seed(0)
    with on_threads(5):
        symbol, request = networks.NETWORKS[name](), "write" if trains else "null"
        executor = symbol.simple_bind(mx.cpu(), grad_req=request, data=(2, 3, 96, 160))
    for array in executor.arg_arrays:
        spread = np.prod(array.shape[1:]) ** -0.5
        array[:] = mx.nd.random.normal(0, spread, array.shape)
    for array in executor.aux_arrays:
        array[:] = 1

    def results():
        (output,) = executor.forward(is_train=trains)
        if trains:
            executor.backward(output)
        return [x.asnumpy() for x in (output, *executor.grad_arrays) if x is not None]

    first = results()
    assert all(np.isfinite(x).all() for x in first)
    assert first[0].std() > 0
    for _ in range(3):
        assert all(map(np.array_equal, results(), first))
