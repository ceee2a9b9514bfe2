"""Calls that must reach a fast kernel, with channel counts that leave part of a vector over."""

from . import Case, Input, indices

IMAGE = (2, 19, 3, 2)
STRIDED = {"kernel": (3, 2), "stride": (2, 2), "pad": (1, 0), "adj": (1, 0), "no_bias": False}
AWAY_FROM_ZERO = Input((1, 19, 1, 2), 0.5, 2)


def fast(op, inputs, **attrs):
    return Case(op, inputs, attrs, fast=True, dtypes=("float32",))


CASES = [
    fast("Deconvolution", [(2, 9, 2, 3), (9, 3, 3, 2), (3,)], num_filter=3, **STRIDED),
    fast("Deconvolution", [(1, 9, 2, 2), (9, 1, 3, 2), (9,)], num_filter=9, num_group=9, **STRIDED),
    fast("Deconvolution", [(2, 4, 3), (4, 3, 2)], kernel=(2,), num_filter=6, num_group=2),
    fast("LeakyReLU", [IMAGE, (19,)], act_type="prelu"),
    *(fast("LeakyReLU", [IMAGE], act_type=name) for name in ("leaky", "elu", "gelu")),
    fast("LayerNorm", [(2, 3, 19), (19,), (19,)]),
    fast("LayerNorm", [(2, 19, 3), (19,), (19,)], axis=1),
    fast("Pooling", [(1, 2, 17, 16)], pool_type="avg", global_pool=True),
    Case("Pooling", [IMAGE], {"pool_type": "sum", "kernel": (2, 2), "pad": (1, 0)}),
    *(fast(name, [(2, 35)]) for name in ("softmax", "log_softmax")),
    *(fast(name, [(3, 19)], axis=0) for name in ("softmax", "log_softmax")),
    *(fast(name, [(19, 5)], temperature=-0.5) for name in ("softmax", "log_softmax")),
    fast("softmax", [(3, 19), indices([0, 19, 9])], use_length=True, temperature=2),
    fast("Embedding", [indices([[2, 0], [2, 5]]), (4, 19)], input_dim=4, output_dim=19),
    fast("take", [(2, 3, 19), indices([2, -1, 0])], axis=1, mode="wrap"),
    fast("pick", [(2, 3, 2), indices([[2, 0], [1, 1]])], axis=1),
    fast("one_hot", [indices([1, 19, 18])], depth=19),
    fast("SequenceMask", [(3, 2, 19), indices([1, 2])], use_sequence_length=True, value=2),
    Case("Dropout", [IMAGE], {"p": 0.25}, training=True, fast=True),
    fast("_contrib_AdaptiveAvgPooling2D", [IMAGE], output_size=(2, 3)),
    fast("Pad", [IMAGE], mode="reflect", pad_width=(0, 0, 0, 0, 2, 1, 0, 1)),
    fast("Pad", [IMAGE], mode="constant", pad_width=(0, 1, 2, 0, 0, 0, 1, 1)),
    fast("batch_dot", [(3, 9, 2), (3, 5, 9)], transpose_a=True, transpose_b=True),
    fast("UpSampling", [IMAGE], scale=3, sample_type="nearest", num_args=1),
    fast("_contrib_BilinearResize2D", [IMAGE], height=5, width=3, align_corners=False),
    fast("_contrib_BilinearResize2D", [IMAGE], height=2, width=2, align_corners=False),
    Case("_contrib_BilinearResize2D", [IMAGE], {"height": 2, "width": 1, "align_corners": False}),
    fast("SliceChannel", [(2, 18, 2, 2)], num_outputs=3),
    fast("RNN", [(3, 2, 2), (84,), (1, 2, 3), (1, 2, 3)], mode="lstm", state_size=3, num_layers=1),
    fast("SwapAxis", [IMAGE], dim1=1, dim2=3),
    Case(
        "sgd_mom_update",
        [(19,)] * 3,
        {"lr": 0.1, "momentum": 0.9},
        fast=True,
        no_derivative="no gradient passes an update",
    ),
    Case("broadcast_sub", [IMAGE, (1, 19, 1, 1)]),
    Case("broadcast_mul", [(2, 19, 1, 1), IMAGE]),
    Case("broadcast_div", [IMAGE, AWAY_FROM_ZERO]),
    fast("_contrib_BilinearResize2D", [IMAGE], height=4, width=5),
    fast("_contrib_BilinearResize2D", [(1, 67, 2, 1)], height=3, width=2),
]
