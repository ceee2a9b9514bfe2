"""What the native convolutions choose for a shape: the algorithm, its memory and its pieces."""

import pytest
from support.native import busy_share, kernels_of, on_threads

import addback as mx

S = mx.sym


def planned(shape, filters, kernel, threads=2, stride=1, dilate=1, groups=1, grad_req="null"):
    window = {"kernel": (kernel,) * 2, "stride": (stride,) * 2, "dilate": (dilate,) * 2}
    window["pad"] = (kernel // 2 * dilate,) * 2
    symbol = S.Convolution(S.var("data"), num_filter=filters, num_group=groups, **window)
    with on_threads(threads):
        executor = symbol.simple_bind(mx.cpu(), grad_req=grad_req, data=shape)
        return executor, [step for step in executor.plan().steps if step.flops]


@pytest.mark.parametrize(
    ("channels", "side", "groups"), [(960, 7, 960), (128, 56, 32), (1024, 7, 32)]
)
def test_grouped_layers_and_their_gradients_keep_32_threads_busy(channels, side, groups):
    _, steps = planned((1, channels, side, side), channels, 3, 32, groups=groups, grad_req="write")
    assert len(steps) == 3
    assert min(busy_share(step.action.pieces, 32) for step in steps) >= 0.75


@pytest.mark.parametrize(
    ("window", "detail"),
    [
        ({"dilate": 2}, "winograd 4x4"),
        ({"dilate": 12}, "winograd 4x4"),
        ({"dilate": 36}, "direct"),  # nearly all taps but the middle one meet only padding
        ({"stride": 2}, "winograd 4x4"),
        ({"stride": 3}, "direct"),
    ],
)
def test_the_algorithm_follows_the_window(window, detail):
    executor, _ = planned((1, 256, 40, 40), 256, 3, **window)
    assert kernels_of(executor) == {("native", detail)}


def test_large_winograd_weights_take_about_twice_their_size():
    _, [step] = planned((1, 512, 13, 13), 1024, 3)
    assert step.detail == "winograd 4x4"
    assert max(tensor.spec.size for tensor in step.reads) < 2.01 * 1024 * 512 * 9
