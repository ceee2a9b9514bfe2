"""Where oneDNN is wrong or inexact, and what its kernels here do about it.

Each entry starts with the version and the instruction sets on which the fault was seen. Its remedy
applies everywhere, so that a plan does not depend on the machine. A remedy declines the call, leads
it to another kernel by a layout, has a kernel of ours stand in, or repairs the result.

Four remedies concern every primitive, reorders too, and so lie beneath this file:
- ops/lowering/transfer.py: `ONEDNN_MAX_BYTES`, and that `post_ops` are not for backward primitives.
- core/src/threads.h: `with_full_team`. 3.2, every instruction set: a primitive that gets fewer
  threads than it was made for is wrong or hangs.
- core/src/signals.h. Before 3.12, AVX2 and AVX-512: a signal during sgemm corrupts the heap.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, TypeAlias

from addback.core import _native
from addback.core._native import dnnl
from addback.core.spec import Spec
from addback.core.steps import Tensor
from addback.core.types import Shape
from addback.ops import formula
from addback.ops.definitions.elementwise.activation import Nonlinearity
from addback.ops.definitions.elementwise.leaky import LeakyReLU
from addback.ops.definitions.nn.convolution import Convolution
from addback.ops.definitions.nn.normalization import LRN, BatchNorm
from addback.ops.definitions.nn.pooling import Pooling
from addback.ops.definitions.nn.rnn import RNN
from addback.ops.definitions.quantized.codes import UINT8
from addback.ops.definitions.quantized.integer import IntegerLayer
from addback.ops.definitions.shared.sums import SHORT_SUM
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.emit import Tensors, followed_by
from addback.ops.lowering.evaluate import flat_evaluation
from addback.ops.lowering.kernel import Kernel, require
from addback.ops.lowering.layouts import channels_last, plain
from addback.ops.operator import Op

Arrange: TypeAlias = Callable[[Spec], Spec]


def decline_activation(op: Nonlinearity) -> None:
    """3.2, SSE4.1 and AVX2: ReLU makes 0 of NaN, and softrelu takes the log of 1 + tiny."""
    require(op.function != "relu", "its ReLU swallows NaN")
    require(op.function != "softrelu", "its softrelu loses small results, and makes some negative")


def activate_after(builder: Builder, sums: Tensor, activation: Op) -> None:
    """3.2, SSE4.1 and AVX2: as post-ops too, ReLU and clip swallow NaN. So ours follows instead."""
    terms = formula.terms_of(activation, formula.inputs(1), [sums.spec.shape])
    assert terms is not None
    builder.helper(*flat_evaluation(terms[0], [sums], sums, False, builder.threads), "activation")


def decline_leaky(op: LeakyReLU) -> None:
    """3.2, SSE4.1 and AVX2: with a slope of 0 it runs its ReLU."""
    require(op.act_type != "leaky" or op.slope, "its plain ReLU swallows NaN")


def decline_gelu_and_prelu(op: LeakyReLU) -> None:
    """3.2, AVX2: they multiply by 0 where they should select, which makes NaN of an infinity."""
    require(op.act_type != "gelu", "its GELU makes NaN of an infinity")
    require(op.act_type != "prelu", "its PReLU spreads NaN over a channel")


def decline_rnn(op: RNN) -> None:
    """3.2, AVX2: the cell runs its ReLU."""
    require(op.mode != "rnn_relu", "its ReLU cell swallows NaN")


def decline_pooling(op: Pooling) -> None:
    """3.2, AVX-512: a window of only NaN or only -inf even gives -3.4e38."""
    require(op.pool_type != "max", "its max pooling skips NaN")


def decline_pooling_sums(terms: int) -> None:
    """3.2, AVX2: it adds a window's values one by one, in float32, and backward the windows'."""
    require(terms <= SHORT_SUM, "its long sums lose digits")


def decline_batch_norm_sums(op: BatchNorm, data: Shape) -> None:
    """3.2, SSE4.1 and AVX2: it adds a channel's values one by one, in float32."""
    require(not op.has_long_sums(data), "its long sums lose digits")


def decline_layer_norm_sums(size: int, rows: int = 1) -> None:
    """3.2, AVX2: each lane of a vector adds its part of a row one by one, in float32. So are the
    `rows` added for the gradients of gamma and beta. The shortest vectors have 4 lanes.
    """
    require(max(size // 4, rows) <= SHORT_SUM, "its long sums lose digits")


def decline_lrn_sums(op: LRN, data: Shape) -> None:
    """3.2, AVX2: it adds the neighbours one by one, in float32."""
    require(min(op.nsize, data[1]) <= SHORT_SUM, "its long sums lose digits")


def decline_resampling_sums(data: Shape, grad: Shape) -> None:
    """3.2, AVX2: backward adds all that one pixel gets one by one, in float32.

    Its linear interpolation is not used at all, since it makes NaN of an infinity.
    """
    terms = math.prod(-(-new // old) for old, new in zip(data[2:], grad[2:]))
    require(terms <= SHORT_SUM, "its long sums lose digits")


def has_wrong_weight_gradient(op: Convolution, data: Shape) -> bool:
    """Our own kernel then stands in. Each condition is wider than what was seen.

    3.2, AVX2: on several threads, the strided 1x1 kernel gives wrong numbers or hangs where the
    channels do not fill a vector. A multiple of 16 fills AVX-512's too.

    3.2, AVX-512: with a depth stride over a short, padded depth it is wrong, hangs or corrupts the
    heap, also on one thread.

    3.2 and 3.13, AVX-512: wrong with a width stride, a width padding of 15 to 28 and 29 to 55
    output columns.
    """
    stride, padding = op.window.stride, op.window.before
    return (
        (max(op.kernel) == 1 < max(stride) and data[1] // op.num_group % 16 != 0)
        or (len(stride) == 3 and stride[0] > 1 and padding[0] > 0)
        or (stride[-1] > 1 and padding[-1] >= 8)
    )


def images_per_weight_gradient(op: Convolution, data: Shape) -> int:
    """3.2, AVX2: it adds a thread's pixels one by one in float32, and is off by 5e-3 after a
    million. So it takes a batch in pieces. With 0, one image is too large, and our kernel runs.
    """
    return int(2**17 // math.prod(op.infer_shape(data)[2:]))


def overruns_when_adding(op: Convolution, data: Shape) -> bool:
    """3.2 and 3.13, SSE4.1 and AVX: under the sum post-op, the depthwise kernel reads past the end
    of channels that do not fill a vector. The result is then added in a step of its own.
    """
    return op.num_group == data[1] > 1 and data[1] % 16 != 0


def decline_product_sums(m: int, k: int, n: int) -> None:
    """3.2, AVX2: a product with a vector adds one by one in float32, and is off by 2e-2 after
    millions of terms. That of two matrices adds in blocks, and so lasts longer.
    """
    require(k <= (2**15 if min(m, n) == 1 else 2**18), "its long sums lose digits")


def misreads_transposed_batches(count: int, inner: int) -> bool:
    """3.2.0, AVX-512: from an inner size of 2,048 it splits a transposed left operand's inner axis
    among threads, which gives garbage for a batch. The operand is then transposed beforehand.
    """
    return count > 1 and inner >= 1024


def lrn_gradient_layout(op: LRN) -> Arrange:
    """3.2, AVX-512: the kernel for channels-last crashes at nsize 1, and from nsize 7 on is wrong
    where the last vector of channels is not full.
    """
    return channels_last if op.nsize in (3, 5) else plain


def decline_softmax_sums(size: int, inner: int) -> None:
    """3.2, AVX2: it adds one by one, in float32; along the last axis, in 4 lanes or more.

    Its log_softmax is not used at all: its logarithm is off by 5e-6, and so the gradient by 2e-5.
    """
    require(size // (4 if inner == 1 else 1) <= SHORT_SUM, "its long sums lose digits")


def repair_softmax(softmax: Kernel, outer: int, size: int, inner: int = 1) -> Kernel:
    """3.2, SSE4.1 and AVX2: it leaves plausible numbers beside a NaN."""
    sizes = {"outer": outer, "size": size, "inner": inner}

    def spread(builder: Builder, inputs: Tensors, outputs: Tensors) -> None:
        step = _native.kernel("spread_nan", sizes, x=outputs[0], out=outputs[0])
        builder.helper(*step, "NaN check")

    return followed_by(softmax, spread)


def repair_leaky_gradient(gradient: Kernel) -> Kernel:
    """3.2, SSE4.1 and AVX2: it takes NaN for a number on one side of 0."""

    def restore(builder: Builder, inputs: Tensors, outputs: Tensors) -> None:
        _copy_nan(builder, inputs[1], outputs[0])

    return followed_by(gradient, restore)


def _copy_nan(builder: Builder, source: Tensor, target: Tensor) -> None:
    """Emit the addition of `source` clipped to 0, which changes `target` only where it is NaN."""
    clipped = formula.clamp(formula.inputs(1)[0], 0, 0)
    builder.helper(*flat_evaluation(clipped, [source], target, True, builder.threads), "NaN check")


def has_dot_products(descriptor: Any) -> bool:
    """Whether an int8 kernel multiplies and adds in one instruction, in 32 bits."""
    return any(name in descriptor.implementation for name in ("vnni", "amx", "avx10"))


def decline_saturation(op: IntegerLayer, data: Spec, descriptor: Any) -> None:
    """3.2, SSE4.1 to AVX-512 without VNNI: it adds the products of two neighbouring channels in
    16 bits, which saturates. For int8 data it halves the weights first, which drops their last bit.
    """
    _, sizes, axes = descriptor.desc(dnnl.WEIGHTS).blocking
    channel_axis = 1 + (getattr(op.layer, "num_group", 1) > 1)
    pairs_channels = (sizes[-1:], axes[-1:]) == ([4], [channel_axis]) and data.shape[1] % 2 == 0
    is_safe = op.has_small_pairs and data.dtype == UINT8 and pairs_channels
    require(is_safe or has_dot_products(descriptor), "without VNNI its sums could saturate")


def spoils_codes(name: str, op: Convolution, data: Spec) -> bool:
    """Whether to pass over the int8 implementation of this name, for oneDNN's next.

    3.2, AMX, brgemm: seen wrong where it folds a strided row of many channels, such as 160. It may
    fold wherever the kernel's width and the stride share a factor.

    The others were read in the source of 3.2, beside the commits that mend them.

    AMX, the old 1x1 kernel: wrong for some counts of pixels (9ba6789a1f).

    AMX, brgemm: the 1x1 kernel skips a plane as it copies a volume (41643e2fcc). The other one
    overwrites its copy of the data where a stride exceeds the kernel (f1c45e3d38).

    VNNI, brgemm: for padded int8 data it may take the wrong sums of weights (e16ae685bc).

    Both, brgemm: wrong where a window lies in the padding (1aaefb319b), and where it folds a
    strided row whose width does not divide (7cfab18d69).
    """
    if not name.startswith("brg"):
        return name.startswith("jit_1x1") and "amx" in name
    kernel, stride, dilate, pad, _ = op.window
    axes = zip(kernel, dilate, pad, data.shape[2:])
    if any(p > (k - 1) * d or (k > 1 and d > n) for k, d, p, n in axes):
        return True
    fold = math.gcd(kernel[-1], stride[-1])
    if (fold > 1 and "amx" in name) or (not pad[-1] and data.shape[-1] % fold):
        return True
    if "amx" not in name:
        return data.dtype != UINT8 and any(pad)
    if "1x1" in name:
        return len(kernel) == 3
    return any(s > k for s, k in zip(stride[:-1], kernel))


def spare_scratch(descriptor: Any, op: Convolution, data: Shape) -> int:
    """3.2, AMX, read and not seen: it may read a window's height past its copy of the data
    (466f1edd19). It drops what it makes of that, so the bytes only have to exist.
    """
    if "amx" not in descriptor.implementation or len(data) < 4 or max(op.kernel) == 1:
        return 0
    kernel, _, dilate, pad, _ = op.window
    return kernel[-2] * dilate[-2] * (data[-1] + 2 * pad[-1]) * (data[1] + 64 * op.num_group)
