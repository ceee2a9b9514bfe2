"""The layers of random graphs. Each turns 4-D values into a 4-D value, by any way in between."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import addback as mx
from addback.core.spec import STYPES

S = mx.sym
CHANNELS = (8, 1, 3, 16, 20)  # around the widths of vectors and of blocks


class Site(NamedTuple):
    """Where a layer is added: two earlier values of one shape and dtype, which may be the same."""

    x: S.Symbol
    y: S.Symbol
    shape: tuple[int, int, int, int]
    dtype: np.dtype
    pick: Callable  # draws one of its arguments
    variable: Callable  # makes a new argument of a shape, in this dtype

    @property
    def channels(self):
        return self.shape[1]

    def on(self, x):
        return self._replace(x=x)


def with_spatial_axes(s, rank, layer):
    n, c, h, w = s.shape
    if rank == 2:
        return layer(s.x)
    x = s.x.reshape((n, c, h * w) if rank == 1 else (n, c, h, 1, w))
    return layer(x).reshape((0, 0, 0, -1))


def same_convolution(s, **given):
    side = s.pick(3, 1)
    window = {"kernel": (side, side), "pad": (side // 2, side // 2)}
    groups = s.pick(1, 1, s.channels)
    attributes = {"num_group": groups, "no_bias": s.pick(False, True)} | window | given
    return S.Convolution(s.x, num_filter=s.channels, **attributes)


def any_convolution(s, operator=S.Convolution):
    rank = s.pick(2, 2, 2, 1, 3)
    kernel = [s.pick(3, 1, 2) for _ in range(rank)]
    dilate = [s.pick(1, 1, 2) for _ in kernel]
    reach = [(k - 1) * d for k, d in zip(kernel, dilate)]
    stride = [s.pick(1, 1, 2, 3) for _ in kernel]
    filters = s.pick(*CHANNELS, s.channels)
    attributes = {"num_group": s.pick(1, 1, math.gcd(filters, s.channels))}
    if operator is S.Convolution:
        attributes["pad"] = [(r + 1) // 2 + s.pick(0, 0, 1) for r in reach]
    else:
        attributes["pad"] = [s.pick(r // 2, 0) for r in reach]
        attributes["adj"] = [s.pick(0, step - 1) for step in stride]
    attributes |= {"kernel": kernel, "stride": stride, "dilate": dilate, "num_filter": filters}
    no_bias = s.pick(False, True)
    return with_spatial_axes(s, rank, lambda x: operator(x, no_bias=no_bias, **attributes))


def shared_weight(s):
    weight = s.variable((s.channels, s.channels, 3, 3))
    window = {"kernel": (3, 3), "pad": (1, 1), "num_filter": s.channels, "no_bias": True}
    first = S.Convolution(s.x, weight, **window)
    again = s.pick(lambda w: w, S.tanh, S.identity, lambda w: S.swapaxes(w, 0, 1))(weight)
    return s.pick(S.Convolution, S.Deconvolution)(first + s.y, again, **window)


def correlation(s):
    """One value is the weight of a convolution of the other."""
    filters = {"kernel": s.shape[2:], "num_filter": s.shape[0], "no_bias": True}
    return S.Convolution(s.x, s.y, **filters) / math.sqrt(math.prod(s.shape[1:]))


def batch_norm(s, **given):
    flags = {name: s.pick(False, False, True) for name in ("fix_gamma", "use_global_stats")}
    return S.BatchNorm(s.x, eps=s.pick(0.1, 0.02), **flags, **given)


def shared_norm(s):
    first = batch_norm(s)
    _, *parameters = first.get_children()
    shared = dict(zip(("gamma", "beta", "moving_mean", "moving_var"), parameters))
    return batch_norm(s.on(s.y), **shared) + first


def norm_statistics(s):
    output, *statistics = batch_norm(s, output_mean_var=True)
    return S.broadcast_add(output, S.Cast(s.pick(*statistics), s.dtype).reshape((1, -1, 1, 1)))


def rectifier(s):
    kind = s.pick("relu", "Activation", "clip", "leaky", "prelu")
    if kind == "relu":
        return S.relu(s.x)
    if kind == "Activation":
        return S.Activation(s.x, act_type="relu")
    if kind == "clip":
        return S.clip(s.x, s.pick(0, -0.75), 0.875)
    return S.LeakyReLU(s.x, act_type=kind)


def residual(s):
    add = s.pick(S.elemwise_add, S.broadcast_add, S.add_n)
    return add(s.x, s.y) if s.pick(True, False) else add(s.y, s.x)


def block(s):
    """What fusion looks for, with any of its parts left out."""
    for part in (same_convolution, batch_norm, residual, rectifier, residual):
        s = s.on(part(s)) if s.pick(True, True, False) else s
    return s.x


def pooling(s, kind):
    if s.pick(False, False, True):
        return S.Pooling(s.x, global_pool=True, kernel=(1, 1), pool_type=kind)
    rank, side = s.pick(2, 2, 1, 3), s.pick(3, 2)
    attributes = {
        "kernel": (side,) * rank,
        "stride": (s.pick(1, 2),) * rank,
        "pad": (1,) * rank,
        "pooling_convention": s.pick("valid", "full") if side == 3 else "valid",
        "count_include_pad": s.pick(True, False),
    }
    return with_spatial_axes(s, rank, lambda x: S.Pooling(x, pool_type=kind, **attributes))


def dense(s):
    if s.pick(False, True):
        return S.FullyConnected(s.x, num_hidden=s.pick(*CHANNELS), flatten=False)
    x = s.pick(S.flatten, lambda x: x)(s.x)
    hidden = S.FullyConnected(x, num_hidden=s.pick(*CHANNELS), no_bias=s.pick(False, True))
    return hidden.reshape((0, 0, 1, 1))


def gate(s):
    pooled = S.Pooling(s.y, global_pool=True, kernel=(1, 1), pool_type="avg")
    factors = S.sigmoid(S.FullyConnected(pooled, num_hidden=s.channels))
    return S.broadcast_mul(s.x, factors.reshape((0, 0, 1, 1)))


def hard_swish(s):
    gate = S.clip(s.x + 3, 0, 6)
    return s.pick(lambda: s.x * (gate / 6), lambda: gate * s.x * (1 / 6))()


def dense_block(s):
    x = S.Dropout(S.FullyConnected(s.x, num_hidden=s.shape[3], flatten=False), p=0)
    x = residual(s.on(x)) if s.pick(True, False) else x
    return s.pick(S.relu, lambda x: S.LeakyReLU(x, act_type="gelu"), S.identity)(x)


def joined_weights(s):
    """Parameters that are computed from others."""
    parts = [s.variable((s.shape[3], size)) for size in (1, s.pick(2, 8))]
    weight = S.concat(s.pick(S.tanh, S.sin, S.identity)(parts[0]), parts[1], dim=1).transpose()
    hidden = weight.infer_shape()[1][0][0]
    return S.FullyConnected(s.x, weight, S.sum(weight, axis=1), num_hidden=hidden, flatten=False)


def growing_concat(s):
    """Each layer reads all that came before it, as in DenseNet."""
    x, channels = s.pick(same_convolution, rectifier)(s), s.channels
    for _ in range(s.pick(2, 1, 3)):
        site = s._replace(x=x, shape=(s.shape[0], channels, *s.shape[2:]))
        new = s.pick(batch_norm, smooth_activation, rectifier)(site)
        new = S.Convolution(new, kernel=(1, 1), num_filter=3)
        new = s.pick(S.relu, S.tanh, S.identity)(new)
        x, channels = S.concat(*[x, new][:: s.pick(1, 1, -1)]), channels + 3
    return x


def formula_and_reduction(s):
    value = S.square(S.tanh(s.x) - s.y) * 0.5 + S.exp(-S.square(s.x))
    axes = [axis for axis in range(4) if s.pick(True, False)] or [1]
    return s.pick(S.sum, S.mean)(value, axes, keepdims=True)


def shuffle(s):
    groups = math.gcd(s.channels, 4)
    return s.x.reshape((0, -4, groups, -1, -2)).swapaxes(1, 2).reshape(s.shape)


def repetition(s):
    axis = s.pick(1, 0, 2, 3)
    reps = [2 if i == axis else 1 for i in range(4)]
    row = S.slice_axis(s.x, axis=axis, begin=0, end=1)
    return s.pick(
        lambda: S.tile(s.x, reps),
        lambda: S.repeat(s.x, 2, axis),
        lambda: S.broadcast_axis(row, axis, 3),
        lambda: S.stack(S.tanh(s.x), s.y, axis=4).reshape((0, 0, 0, -1)),
    )()


def self_attention(s):
    heads, (time, batch, *_) = s.pick(2, 1), s.shape
    parts = S.FullyConnected(s.x.reshape((0, 0, -1)), num_hidden=heads * 3 * 5, flatten=False)
    scores = S.contrib.interleaved_matmul_selfatt_qk(parts, heads=heads)
    weights = S.softmax(scores, temperature=s.pick(None, 2))
    result = S.contrib.interleaved_matmul_selfatt_valatt(parts, weights, heads=heads)
    return result.reshape((time, batch, heads, 5))


def attention(s):
    x, y = (value.reshape((0, 0, -1)) for value in (s.x, s.y))
    scores = S.batch_dot(x, y, transpose_b=True) / math.prod(s.shape[2:])
    return S.batch_dot(S.softmax(scores), y).reshape(s.shape)


def through_view(s):
    """The view may be overwritten in place, while the value behind it is read again."""
    views = S.flatten, lambda x: x.reshape((-1,)), lambda x: S.expand_dims(x, 2)
    change = s.pick(S.tanh, S.negative, lambda x: x + 1, S.identity)
    first = change(s.pick(*views)(s.x)).reshape(s.shape)
    return first + s.pick(S.sin, S.identity)(s.pick(*views)(s.x)).reshape(s.shape)


def part(s):
    axis = s.pick(1, 0, 2, 3)
    size = s.shape[axis]
    begin = s.pick(0, size // 2)
    end = s.pick(size, (begin + size + 1) // 2)
    if s.pick(True, False):
        return S.slice_axis(s.x, axis=axis, begin=begin, end=end)
    whole = (None,) * axis
    return S.slice(s.x, (*whole, begin), (*whole, end), (*whole, s.pick(1, 2)))


def split(s):
    axis = s.pick(1, 0, 2, 3)
    count = next(n for n in (4, 3, 2, 1) if s.shape[axis] % n == 0)
    parts = list(S.split(s.x, num_outputs=count, axis=axis))
    first, second = s.pick(*parts), s.pick(*parts)
    return s.pick(lambda: first, lambda: first - 2 * second, lambda: S.concat(second, first))()


def broadcast(s):
    kept = [s.pick(True, False) for _ in s.shape]
    if s.pick(True, False):
        other = s.variable(tuple(size if keep else 1 for size, keep in zip(s.shape, kept)))
    else:
        other = S.mean(s.y, [i for i, keep in enumerate(kept) if not keep], keepdims=True)
    operator = s.pick(S.broadcast_add, S.broadcast_sub, S.broadcast_mul, S.broadcast_div)
    if operator is S.broadcast_div:
        return operator(s.x, S.square(other) + 1)
    return operator(s.x, other) if s.pick(True, False) else operator(other, s.x)


def cast(s):
    x = S.Cast(s.x, dtype=s.pick("float64", "float16", "float32"))
    return s.pick(lambda: x, lambda: S.Cast(S.tanh(x), dtype=s.dtype))()


def smooth_activation(s):
    if s.pick(True, False):
        return S.Activation(s.x, act_type=s.pick("tanh", "sigmoid", "softrelu", "softsign"))
    return S.LeakyReLU(s.x, act_type=s.pick("gelu", "elu", "selu"))


def through_sparse(s):
    """Sparse and dense values meet, and so do their gradients."""
    x, y = (S.cast_storage(v.reshape((-1, s.shape[3])), s.pick(*STYPES)) for v in (s.x, s.y))
    combine = s.pick(S.elemwise_add, S.elemwise_sub, S.elemwise_mul, S.add_n)
    return combine(s.pick(S.tanh, S.identity, S.negative)(x), y).reshape(s.shape)


def csr_product(s):
    matrix = S.cast_storage(S.relu(s.x).reshape((-1, s.shape[3])), "csr")
    weight = s.variable((s.shape[3], s.shape[3]))
    return (S.dot(matrix, weight) + S.dot(s.y.reshape((-1, s.shape[3])), weight)).reshape(s.shape)


def lookups(s):
    """One table is read twice, and each gradient may be sparse."""
    rows, width = math.prod(s.shape[:3]), s.shape[3]
    table, total = s.variable((rows + 3, width)), s.x
    for start in (0, 2):
        ids = S.arange(start, start + rows, repeat=2).slice(begin=0, end=rows)
        found = S.Embedding(ids, table, rows + 3, width, sparse_grad=s.pick(True, True, False))
        total = total + found.reshape(s.shape)
    return total


LAYERS = {
    "through sparse": through_sparse,
    "csr product": csr_product,
    "lookups": lookups,
    "block": block,
    "another block": block,  # twice, to be drawn more often
    "same convolution": same_convolution,
    "convolution": any_convolution,
    "deconvolution": lambda s: any_convolution(s, S.Deconvolution),
    "shared weight": shared_weight,
    "correlation": correlation,
    "batch norm": lambda s: batch_norm(s, axis=s.pick(1, 1, 3)),
    "shared norm": shared_norm,
    "norm statistics": norm_statistics,
    "layer norm": lambda s: S.LayerNorm(s.x, axis=s.pick(-1, 1), eps=0.1),
    "instance norm": lambda s: S.InstanceNorm(s.x, eps=0.1),
    "lrn": lambda s: S.LRN(s.x, nsize=3, alpha=0.1),
    "rectifier": rectifier,
    "smooth activation": smooth_activation,
    "softmax": lambda s: s.pick(S.softmax, S.log_softmax)(s.x, axis=s.pick(1, -1, 0, 2)),
    "max pooling": lambda s: pooling(s, "max"),
    "pooling": lambda s: pooling(s, s.pick("avg", "sum")),
    "dense": dense,
    "gate": gate,
    "attention": attention,
    "self attention": self_attention,
    "hard swish": lambda s: hard_swish(s.on(s.pick(block, lambda s: 3 * s.x)(s))),
    "dense block": dense_block,
    "joined weights": joined_weights,
    "growing concat": growing_concat,
    "formula and reduction": formula_and_reduction,
    "shuffle": lambda s: shuffle(s.on(s.pick(same_convolution, rectifier)(s))),
    "repetition": repetition,
    "add": residual,
    "add_n": lambda s: S.add_n(s.x, s.y, s.x),
    "subtract": lambda s: s.x - 0.5 * s.y,
    "multiply": lambda s: s.x * s.pick(S.tanh, lambda y: y)(s.y),
    "maximum": lambda s: s.pick(S.broadcast_maximum, S.broadcast_minimum)(s.x, s.y),
    "broadcast": broadcast,
    "argument": lambda s: residual(s._replace(y=s.variable(s.shape))),
    "concat": lambda s: S.concat(s.x, s.y, *s.pick([], [s.x]), dim=s.pick(1, 0, 2, 3)),
    "split": split,
    "part": part,
    "through view": through_view,
    "convolution through view": lambda s: through_view(s.on(same_convolution(s))),
    "reshape": lambda s: s.x.reshape([s.shape[i] for i in s.pick((0, 1, 3, 2), (1, 0, 2, 3))]),
    "copy": lambda s: s.pick(S.identity, lambda x: S.Dropout(x, p=0))(s.x),
    "transpose": lambda s: S.transpose(s.x, s.pick((0, 1, 3, 2), (0, 3, 1, 2), (0, 2, 3, 1))),
    "reverse": lambda s: S.reverse(s.x, axis=s.pick(1, 3)),
    "pad": lambda s: S.pad(s.x, s.pick("constant", "edge"), (0, 0, 0, 0, 1, 0, 0, 2)),
    "upsampling": lambda s: S.UpSampling(s.x, scale=2, sample_type="nearest"),
    "resize": lambda s: S.contrib.BilinearResize2D(s.x, height=s.pick(4, 1), width=s.pick(4, 7)),
    "elementary": lambda s: s.pick(S.sin, S.arctan, S.abs, S.erf)(s.x),
    "cast": cast,
    "block gradient": lambda s: S.BlockGrad(s.x) + s.y,
    "shape only": lambda s: s.pick(S.zeros_like, S.ones_like)(s.x) + S.reshape_like(s.y, s.x),
    "loss": lambda s: S.LinearRegressionOutput(s.x, s.y),
}
