# Written by tools/generate from the operator definitions. Run `make generate` to update it.
# ruff: noqa
# fmt: off
import typing as _t

from addback.symbol import contrib as contrib
from addback.symbol import image as image
from addback.symbol import linalg as linalg
from addback.symbol import random as random
from addback.symbol import op as op
from addback.symbol import _internal as _internal

from numpy.typing import DTypeLike as _DTypeLike

from addback.core.context import Context as _Context
from addback.core.requests import OpReq as _OpReq
from addback.executor.symbol.symbol import Symbol as _Symbol

class _Hints(_t.TypedDict, total=False):
    ctx_group: str
    lr_mult: float | str
    wd_mult: float | str
    __layout__: str
    __library__: str

class _AllHints(_Hints, total=False):
    workspace: int
    cudnn_off: bool
    cudnn_tune: str | None

def Activation(
    data: _Symbol | None = None,
    act_type: _t.Literal['relu', 'sigmoid', 'softrelu', 'softsign', 'tanh'] = ..., *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The function that `act_type` names, applied to each element.

    relu      max(x, 0)
    sigmoid   1 / (1 + exp(-x))
    tanh      tanh(x)
    softrelu  log(1 + exp(x))
    softsign  x / (1 + |x|)"""

def BatchNorm(
    data: _Symbol | None = None, gamma: _Symbol | None = None, beta: _Symbol | None = None,
    moving_mean: _Symbol | None = None, moving_var: _Symbol | None = None,
    eps: float = 0.0010000000474974513, momentum: float = 0.8999999761581421,
    fix_gamma: bool = True, use_global_stats: bool = False, output_mean_var: bool = False,
    axis: int = 1, cudnn_off: bool = False, min_calib_range: float | None = None,
    max_calib_range: float | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_Hints],
) -> _Symbol:
    """y = (x - mean) / sqrt(var + eps) * gamma + beta, for each channel along `axis`.

    In training, unless `use_global_stats`, mean and var (biased) are those of the batch, and
    moving = moving * momentum + batch * (1 - momentum). Otherwise they are the moving ones.
    `fix_gamma` takes gamma as 1 and gives it a zero gradient. float16 data takes float32
    parameters. `output_mean_var` adds the outputs mean and 1 / sqrt(var + eps), through which no
    gradient flows. `cudnn_off` and the calibration range have no effect on floats on a CPU."""

def BatchNorm_v1(
    data: _Symbol | None = None, gamma: _Symbol | None = None, beta: _Symbol | None = None,
    moving_mean: _Symbol | None = None, moving_var: _Symbol | None = None,
    eps: float = 0.0010000000474974513, momentum: float = 0.8999999761581421,
    fix_gamma: bool = True, use_global_stats: bool = False, output_mean_var: bool = False, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """`BatchNorm` along axis 1. `output_mean_var` adds the mean and the variance."""

def BilinearSampler(
    data: _Symbol | None = None, grid: _Symbol | None = None, cudnn_off: bool | None = None, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_Hints],
) -> _Symbol:
    """Reads (batch, channel, height, width) data at the points of a grid, bilinearly.

    y[n, c, i, j] = data[n, c] at x = grid[n, 0, i, j], y = grid[n, 1, i, j]

    The first pixel of an axis is at -1 and the last at 1. The data is zero outside its bounds.
    `cudnn_off` has no effect on a CPU."""

def BlockGrad(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = x, but no gradient flows back to x."""

def CTCLoss(
    data: _Symbol | None = None, label: _Symbol | None = None, data_lengths: _Symbol | None = None,
    label_lengths: _Symbol | None = None, use_data_lengths: bool = False,
    use_label_lengths: bool = False, blank_label: _t.Literal['first', 'last'] = 'first', *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y[b] = -log of the probability that softmax(data[:, b]) spells label[b], once repeats are
    merged and blanks removed. `data` is (time, batch, classes) and `label` is (batch, length).

    With `blank_label` \"first\" the blank is class 0, and a label ends at its first 0. With \"last\"
    it is the last class, and a label ends at its first -1. `use_data_lengths` and
    `use_label_lengths` add inputs that give each sample's lengths. A label that is too long for
    its data has the loss inf and a zero gradient."""

def Cast(
    data: _Symbol | None = None, dtype: _DTypeLike = ..., *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = x converted to `dtype`. Floats become integers by rounding towards zero."""

def Concat(
    *data: _Symbol | _t.Sequence[_Symbol], dim: int = 1, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, num_args: _t.Any = ..., **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Joins the inputs along axis `dim`. Their other sizes must agree."""

def Convolution(
    data: _Symbol | None = None, weight: _Symbol | None = None, bias: _Symbol | None = None,
    kernel: _t.Sequence[int] | int = ..., stride: _t.Sequence[int] | int = (),
    dilate: _t.Sequence[int] | int = (), pad: _t.Sequence[int] | int = (), num_filter: int = ...,
    num_group: int = 1, workspace: int = 1024, no_bias: bool = False,
    cudnn_tune: _t.Literal['off', 'limited_workspace', 'fastest'] | None = None,
    cudnn_off: bool = False, layout: str | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_Hints],
) -> _Symbol:
    """Cross-correlation of (batch, channel, ...) data over 1, 2 or 3 spatial axes.

    y[n, f, i] = bias[f] + sum over c, k of weight[f, c, k] * x[n, c, i*stride + k*dilate - pad]

    x is zero outside its bounds. Channels and filters are split into `num_group` groups, and a
    filter sees its own group only: `weight` has shape (num_filter, channels / num_group, *kernel).
    A `layout` of NWC, NHWC or NDHWC moves axis 1 of the data, weight and output to the end.
    `workspace`, `cudnn_tune` and `cudnn_off` have no effect on a CPU."""

def Convolution_v1(
    data: _Symbol | None = None, weight: _Symbol | None = None, bias: _Symbol | None = None,
    kernel: _t.Sequence[int] | int = ..., stride: _t.Sequence[int] | int = (),
    dilate: _t.Sequence[int] | int = (), pad: _t.Sequence[int] | int = (), num_filter: int = ...,
    num_group: int = 1, workspace: int = 1024, no_bias: bool = False,
    cudnn_tune: _t.Literal['off', 'limited_workspace', 'fastest'] | None = None,
    cudnn_off: bool = False, layout: str | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_Hints],
) -> _Symbol:
    """Cross-correlation of (batch, channel, ...) data over 1, 2 or 3 spatial axes.

    y[n, f, i] = bias[f] + sum over c, k of weight[f, c, k] * x[n, c, i*stride + k*dilate - pad]

    x is zero outside its bounds. Channels and filters are split into `num_group` groups, and a
    filter sees its own group only: `weight` has shape (num_filter, channels / num_group, *kernel).
    A `layout` of NWC, NHWC or NDHWC moves axis 1 of the data, weight and output to the end.
    `workspace`, `cudnn_tune` and `cudnn_off` have no effect on a CPU."""

def Correlation(
    data1: _Symbol | None = None, data2: _Symbol | None = None, kernel_size: int = 1,
    max_displacement: int = 1, stride1: int = 1, stride2: int = 1, pad_size: int = 0,
    is_multiply: bool = True, *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y[n, d, p] = the mean of data1[n, c, p + k] * data2[n, c, p + k + d] over channels c and the
    offsets k of a square of `kernel_size`; without `is_multiply`, of their absolute difference.

    The displacements d, by rows, are the multiples of `stride2` up to `max_displacement` along both
    axes. Both images get `pad_size` zeros on each side. The positions p are `stride1` apart, and
    keep max_displacement + kernel_size // 2 from the edges."""

def Crop(
    *data: _Symbol | _t.Sequence[_Symbol], offset: _t.Sequence[int] | int = (0, 0),
    h_w: _t.Sequence[int] | int = (0, 0), center_crop: bool = False, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, num_args: _t.Any = ..., **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """A window of NCHW images, of size `h_w` or of the height and width of a second input.

    It starts at `offset`, or with `center_crop` lies in the middle."""

def CuDNNBatchNorm(
    data: _Symbol | None = None, gamma: _Symbol | None = None, beta: _Symbol | None = None,
    moving_mean: _Symbol | None = None, moving_var: _Symbol | None = None,
    eps: float = 0.0010000000474974513, momentum: float = 0.8999999761581421,
    fix_gamma: bool = True, use_global_stats: bool = False, output_mean_var: bool = False,
    axis: int = 1, cudnn_off: bool = False, min_calib_range: float | None = None,
    max_calib_range: float | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_Hints],
) -> _Symbol:
    """y = (x - mean) / sqrt(var + eps) * gamma + beta, for each channel along `axis`.

    In training, unless `use_global_stats`, mean and var (biased) are those of the batch, and
    moving = moving * momentum + batch * (1 - momentum). Otherwise they are the moving ones.
    `fix_gamma` takes gamma as 1 and gives it a zero gradient. float16 data takes float32
    parameters. `output_mean_var` adds the outputs mean and 1 / sqrt(var + eps), through which no
    gradient flows. `cudnn_off` and the calibration range have no effect on floats on a CPU."""

def Custom(
    *data: _Symbol | _t.Sequence[_Symbol], op_type: str = ..., name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **kwargs: _t.Any,
) -> _Symbol:
    """The operator that `mx.operator.register(op_type)` named.

    Other attributes go to the constructor of its `CustomOpProp`, as strings."""

def Deconvolution(
    data: _Symbol | None = None, weight: _Symbol | None = None, bias: _Symbol | None = None,
    kernel: _t.Sequence[int] | int = ..., stride: _t.Sequence[int] | int = (),
    dilate: _t.Sequence[int] | int = (), pad: _t.Sequence[int] | int = (),
    adj: _t.Sequence[int] | int = (), target_shape: _t.Sequence[int] | int = (),
    num_filter: int = ..., num_group: int = 1, workspace: int = 512, no_bias: bool = True,
    cudnn_tune: _t.Literal['off', 'limited_workspace', 'fastest'] | None = None,
    cudnn_off: bool = False, layout: str | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_Hints],
) -> _Symbol:
    """The transpose of `Convolution`, on (batch, channel, ...) data with 1, 2 or 3 spatial axes.

    y[n, f, i*stride + k*dilate - pad] = bias[f] + sum over c, i, k of weight[c, f, k] * x[n, c, i]

    `weight` has shape (channels, num_filter / num_group, *kernel). An axis of the output has size
    (size - 1)*stride + (kernel - 1)*dilate + 1 - 2*pad + adj. A `target_shape` gives those sizes
    instead, and replaces `pad` and `adj`. `workspace`, `cudnn_tune` and `cudnn_off` have no effect
    on a CPU. `layout` is as in `Convolution`."""

def Dropout(
    data: _Symbol | None = None, p: float = 0.5,
    mode: _t.Literal['training', 'always'] = 'training', axes: _t.Sequence[int] | int = (),
    cudnn_off: bool | None = False, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_Hints],
) -> _Symbol:
    """y = 0 with probability p, and otherwise x / (1 - p).

    Outside training y = x, unless `mode` is \"always\". One draw is shared along each of `axes`.
    `cudnn_off` has no effect on a CPU."""

def ElementWiseSum(
    *data: _Symbol | _t.Sequence[_Symbol], name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, num_args: _t.Any = ..., **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = the sum of all inputs, which have one shape."""

def Embedding(
    data: _Symbol | None = None, weight: _Symbol | None = None, input_dim: int = ...,
    output_dim: int = ..., dtype: _DTypeLike = ..., sparse_grad: bool = False, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y[i..., :] = weight[data[i...], :], where `weight` has shape (input_dim, output_dim).

    Indices are truncated, and clipped to the table. `dtype` is that of a weight which has none.
    With `sparse_grad`, the gradient is row-sparse and stores the rows that were looked up."""

def Flatten(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Shape (d0, d1, ..., dn) becomes (d0, d1 * ... * dn)."""

def FullyConnected(
    data: _Symbol | None = None, weight: _Symbol | None = None, bias: _Symbol | None = None,
    num_hidden: int = ..., no_bias: bool = False, flatten: bool = True, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = x @ weight.T + bias, where `weight` has shape (num_hidden, features).

    The features are all axes of x but the first, or with `flatten=False` only the last one."""

def GridGenerator(
    data: _Symbol | None = None, transform_type: _t.Literal['affine', 'warp'] = ...,
    target_shape: _t.Sequence[int] | int = (0, 0), *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The (batch, 2, height, width) grid of x and y that BilinearSampler takes.

    affine  data is (batch, 6): a 2 x 3 matrix, applied to (x, y, 1) at `target_shape` points
            that are evenly spaced from -1 to 1
    warp    data is (batch, 2, height, width): how far each point moves, in pixels"""

def GroupNorm(
    data: _Symbol | None = None, gamma: _Symbol | None = None, beta: _Symbol | None = None,
    num_groups: int = 1, eps: float = 9.999999747378752e-06, output_mean_var: bool = False, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = (x - mean) / sqrt(var + eps) * gamma + beta, on (batch, channel, ...) data.

    The channels form `num_groups` groups. Each group of each sample has its own mean and variance,
    and each group (not each channel) its gamma and beta. `output_mean_var` adds the outputs mean
    and sqrt(var + eps), through which no gradient flows."""

def IdentityAttachKLSparseReg(
    data: _Symbol | None = None, moving_avg: _Symbol | None = None, sparseness_target: float = 0.1,
    penalty: float = 0.001, momentum: float = 0.9, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = x, with the gradient of a penalty that draws each unit's mean to `sparseness_target`.

    x lies between 0 and 1. The penalty is `penalty` times the Kullback-Leibler divergence of the
    target from the moving average over batches, which training updates."""

def InstanceNorm(
    data: _Symbol | None = None, gamma: _Symbol | None = None, beta: _Symbol | None = None,
    eps: float = 0.0010000000474974513, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = (x - mean) / sqrt(var + eps) * gamma + beta, on (batch, channel, ...) data.

    Each channel of each sample has its own mean and variance, and each channel its gamma and beta."""

def L2Normalization(
    data: _Symbol | None = None, eps: float = 1.000000013351432e-10,
    mode: _t.Literal['channel', 'instance', 'spatial'] = 'instance', *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = x / sqrt(sum(x ** 2) + eps), on (batch, channel, ...) data.

    The sum is over all axes but the first (\"instance\"), over the channels (\"channel\"), or over
    the axes after them (\"spatial\")."""

def LRN(
    data: _Symbol | None = None, alpha: float = 0.0001, beta: float = 0.75, knorm: float = 2.0,
    nsize: int = ..., *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = x / (knorm + alpha / nsize * sum(x ** 2)) ** beta.

    The sum is over the `nsize` channels (axis 1) centred on that of x."""

def LayerNorm(
    data: _Symbol | None = None, gamma: _Symbol | None = None, beta: _Symbol | None = None,
    axis: int = -1, eps: float = 9.999999747378752e-06, output_mean_var: bool = False, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = (x - mean) / sqrt(var + eps) * gamma + beta, where all of those run along `axis`.

    `output_mean_var` adds the outputs mean and sqrt(var + eps), through which no gradient flows."""

def LeakyReLU(
    data: _Symbol | None = None, gamma: _Symbol | None = None,
    act_type: _t.Literal['elu', 'gelu', 'leaky', 'prelu', 'rrelu', 'selu'] = 'leaky',
    slope: float = 0.25, lower_bound: float = 0.125, upper_bound: float = 0.33399999141693115, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The function that `act_type` names, applied to each element.

    leaky  x if x > 0, else slope * x
    prelu  x if x > 0, else gamma * x, with one gamma for each channel (axis 1) or one for all
    rrelu  x if x > 0, else mask * x
    elu    x if x > 0, else slope * (exp(x) - 1)
    selu   1.0507 * (x if x > 0, else 1.6733 * (exp(x) - 1))
    gelu   x * (1 + erf(x / sqrt(2))) / 2

    rrelu has `mask` as a second output. In training each of its elements is drawn uniformly
    between `lower_bound` and `upper_bound`, and otherwise it is their mean. Where x is NaN, so is
    its gradient."""

def LinearRegressionOutput(
    data: _Symbol | None = None, label: _Symbol | None = None, grad_scale: float = 1.0, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = x, with the gradient of squared error whatever gradient comes in:
    grad_scale * (y - label) / (the number of elements in one sample)."""

def LogisticRegressionOutput(
    data: _Symbol | None = None, label: _Symbol | None = None, grad_scale: float = 1.0, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = sigmoid(x), with the gradient of binary cross entropy whatever gradient comes in:
    grad_scale * (y - label) / (the number of elements in one sample)."""

def MAERegressionOutput(
    data: _Symbol | None = None, label: _Symbol | None = None, grad_scale: float = 1.0, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = x, with the gradient of absolute error whatever gradient comes in:
    grad_scale * (1 if y > label, else -1) / (the number of elements in one sample)."""

def MakeLoss(
    data: _Symbol | None = None, grad_scale: float = 1.0, valid_thresh: float = 0.0,
    normalization: _t.Literal['null', 'batch', 'valid'] = 'null', *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = x, with the gradient `grad_scale` whatever gradient comes in.

    `normalization` divides it by the size of axis 0 (\"batch\"), or by the number of elements above
    `valid_thresh` (\"valid\")."""

def Pad(
    data: _Symbol | None = None, mode: _t.Literal['constant', 'edge', 'reflect'] = ...,
    pad_width: _t.Sequence[int] | int = ..., constant_value: float = 0.0, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Widens axis i by `pad_width[2 * i]` elements before and `pad_width[2 * i + 1]` after.

    They hold `constant_value`, copies of the \"edge\", or the elements that \"reflect\" about it."""

def Pooling(
    data: _Symbol | None = None, kernel: _t.Sequence[int] | int = (),
    pool_type: _t.Literal['max', 'avg', 'sum', 'lp'] = 'max', global_pool: bool = False,
    cudnn_off: bool = False, pooling_convention: _t.Literal['valid', 'full', 'same'] = 'valid',
    stride: _t.Sequence[int] | int = (), pad: _t.Sequence[int] | int = (),
    p_value: int | None = None, count_include_pad: bool | None = None, layout: str | None = None, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_Hints],
) -> _Symbol:
    """Reduces each window of (batch, channel, ...) data with 1, 2 or 3 spatial axes.

    max  the largest element, or NaN if there is one; the first such element gets the gradient
    sum  sum(x)
    avg  sum(x) / count, where padding counts unless `count_include_pad` is False
    lp   sum(x ** p_value) ** (1 / p_value), for a `p_value` of 1, 2 or 3

    `pooling_convention` sets the size of each output axis:

    valid  floor((size + 2*pad - kernel) / stride) + 1
    full   ceil((size + 2*pad - kernel) / stride) + 1
    same   ceil(size / stride), for one spatial axis without `pad`

    What overhangs the padding never counts. A window without any data gives 0, or for max the
    lowest number. `global_pool` makes one window of all the data, whatever `kernel`, `stride`
    and `pad` are. `cudnn_off` has no effect on a CPU. `layout` is as in `Convolution`."""

def Pooling_v1(
    data: _Symbol | None = None, kernel: _t.Sequence[int] | int = (),
    pool_type: _t.Literal['max', 'avg', 'sum'] = 'max', global_pool: bool = False,
    pooling_convention: _t.Literal['valid', 'full'] = 'valid', stride: _t.Sequence[int] | int = (),
    pad: _t.Sequence[int] | int = (), *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """`Pooling`, except that padding holds zeros even for max, and avg divides by the kernel's
    size even where a window overhangs the padding."""

def RNN(
    data: _Symbol | None = None, parameters: _Symbol | None = None, state: _Symbol | None = None,
    state_cell: _Symbol | None = None, sequence_length: _Symbol | None = None,
    state_size: int = ..., num_layers: int = ..., bidirectional: bool = False,
    mode: _t.Literal['gru', 'lstm', 'rnn_relu', 'rnn_tanh'] = ..., p: float = 0.0,
    state_outputs: bool = False, projection_size: int | None = None,
    lstm_state_clip_min: float | None = None, lstm_state_clip_max: float | None = None,
    lstm_state_clip_nan: bool = False, use_sequence_length: bool = False, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Recurrent layers over (time, batch, size) data. With x = W_i @ input + b_i and
    u = W_h @ h + b_h, each split into the gates in the order shown, a step is:

    rnn_relu  h = max(x + u, 0)
    rnn_tanh  h = tanh(x + u)
    lstm      i, f, g, o = x + u;  c = sigmoid(f) * c + sigmoid(i) * tanh(g)
              h = sigmoid(o) * tanh(c), and with `projection_size` then h = W_p @ h
    gru       r, z = sigmoid(x + u);  n = tanh(x_n + r * u_n);  h = (1 - z) * n + z * h

    `parameters` is flat: W_i, W_h (and W_p) of each layer and direction, then b_i, b_h of each.
    `state` (h) and `state_cell` (c) have shape (layers * directions, batch, size), and
    `state_outputs` adds their last values as outputs. In training, dropout with probability `p`
    is applied between layers.

    An LSTM's c is clipped to `lstm_state_clip_min` and `lstm_state_clip_max`, and with
    `lstm_state_clip_nan` a NaN in it becomes the lower limit. With `use_sequence_length`, each
    sequence has only its first `sequence_length` steps, in both directions; later outputs are 0."""

def ROIPooling(
    data: _Symbol | None = None, rois: _Symbol | None = None,
    pooled_size: _t.Sequence[int] | int = ..., spatial_scale: float = ..., *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The maximum in each of `pooled_size` bins of each region.

    A row of `rois` is (image, x1, y1, x2, y2). Its corners are multiplied by `spatial_scale` and
    rounded, and both are inside the region. Bins outside the data give 0, as does a region whose
    image does not exist. The first maximum of a bin gets the gradient, and `rois` gets none."""

def Reshape(
    data: _Symbol | None = None, shape: _t.Sequence[int] | int = (), reverse: bool = False,
    target_shape: _t.Sequence[int] | int = (), keep_highest: bool = False, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The same elements in another shape. Besides sizes, `shape` may hold these codes:

    0 keeps the input's size at this position; -1 stands for whatever size is left; -2 keeps all
    remaining sizes; -3 merges two axes; -4 splits one axis into the two sizes that follow it.
    With `reverse`, codes and axes are matched from the right.

    Old graphs give `target_shape`, where 0 is the size left and `keep_highest` keeps axis 0."""

def SVMOutput(
    data: _Symbol | None = None, label: _Symbol | None = None, margin: float = 1.0,
    regularization_coefficient: float = 1.0, use_linear: bool = False, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = x, with the gradient of a one-against-all hinge loss whatever gradient comes in.

    The loss is regularization_coefficient * sum(max(margin - s * x, 0) ** 2), without the square
    if `use_linear`. s is 1 for the label's class along the last axis, and -1 for the others."""

def SequenceLast(
    data: _Symbol | None = None, sequence_length: _Symbol | None = None,
    use_sequence_length: bool = False, axis: int = 0, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y[b] = x[sequence_length[b] - 1, b], the last step of each sequence.

    The data is (time, batch, ...), or (batch, time, ...) if `axis` is 1. Without
    `use_sequence_length`, every sequence fills the time axis."""

def SequenceMask(
    data: _Symbol | None = None, sequence_length: _Symbol | None = None,
    use_sequence_length: bool = False, value: float = 0.0, axis: int = 0, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = x within each sequence's length, and `value` beyond it.

    The data is (time, batch, ...), or (batch, time, ...) if `axis` is 1. Without
    `use_sequence_length`, y = x."""

def SequenceReverse(
    data: _Symbol | None = None, sequence_length: _Symbol | None = None,
    use_sequence_length: bool = False, axis: int = 0, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Reverses each sequence within its length, and leaves the steps beyond it in place.

    The data is (time, batch, ...), or (batch, time, ...) if `axis` is 1. Without
    `use_sequence_length`, every sequence fills the time axis."""

def SliceChannel(
    data: _Symbol | None = None, num_outputs: int = ..., axis: int = 1, squeeze_axis: bool = False,
    *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Splits `axis` into `num_outputs` equal parts. `squeeze_axis` drops it, if left at 1."""

def Softmax(
    data: _Symbol | None = None, label: _Symbol | None = None, grad_scale: float = 1.0,
    ignore_label: float = -1.0, multi_output: bool = False, use_ignore: bool = False,
    preserve_shape: bool = False, normalization: _t.Literal['null', 'batch', 'valid'] = 'null',
    out_grad: bool = False, smooth_alpha: float = 0.0, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = softmax(data), with the gradient of cross entropy: grad_scale * (y - one_hot(label)).

    The classes are all axes but the first, or axis 1 with `multi_output`, or the last axis with
    `preserve_shape`. A label of the data's own shape holds probabilities, not class numbers.

    With `use_ignore`, a label equal to `ignore_label` gives no gradient. `smooth_alpha` moves that
    much probability from the label to the other classes. `normalization` divides the gradient by
    the number of rows (\"batch\") or of labels other than `ignore_label` (\"valid\"); unless it is
    \"valid\", `multi_output` also divides by the number of positions. The incoming gradient is a
    further factor only with `out_grad`. Backward refuses a label that is neither a class nor
    ignored, and a probability outside 0 to 1."""

def SoftmaxActivation(
    data: _Symbol | None = None, mode: _t.Literal['channel', 'instance'] = 'instance', *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = softmax(x) along the last axis (\"instance\") or along axis 1 (\"channel\")."""

def SoftmaxOutput(
    data: _Symbol | None = None, label: _Symbol | None = None, grad_scale: float = 1.0,
    ignore_label: float = -1.0, multi_output: bool = False, use_ignore: bool = False,
    preserve_shape: bool = False, normalization: _t.Literal['null', 'batch', 'valid'] = 'null',
    out_grad: bool = False, smooth_alpha: float = 0.0, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = softmax(data), with the gradient of cross entropy: grad_scale * (y - one_hot(label)).

    The classes are all axes but the first, or axis 1 with `multi_output`, or the last axis with
    `preserve_shape`. A label of the data's own shape holds probabilities, not class numbers.

    With `use_ignore`, a label equal to `ignore_label` gives no gradient. `smooth_alpha` moves that
    much probability from the label to the other classes. `normalization` divides the gradient by
    the number of rows (\"batch\") or of labels other than `ignore_label` (\"valid\"); unless it is
    \"valid\", `multi_output` also divides by the number of positions. The incoming gradient is a
    further factor only with `out_grad`. Backward refuses a label that is neither a class nor
    ignored, and a probability outside 0 to 1."""

def SpatialTransformer(
    data: _Symbol | None = None, loc: _Symbol | None = None,
    target_shape: _t.Sequence[int] | int = (0, 0), transform_type: _t.Literal['affine'] = ...,
    sampler_type: _t.Literal['bilinear'] = ..., cudnn_off: bool | None = None, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_Hints],
) -> _Symbol:
    """y = BilinearSampler(data, GridGenerator(loc, \"affine\", target_shape)).

    `cudnn_off` has no effect on a CPU."""

def SwapAxis(
    data: _Symbol | None = None, dim1: int = 0, dim2: int = 0, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """x with axes `dim1` and `dim2` exchanged."""

def UpSampling(
    *data: _Symbol | _t.Sequence[_Symbol], scale: int = ..., num_filter: int = 0,
    sample_type: _t.Literal['nearest', 'bilinear'] = ...,
    multi_input_mode: _t.Literal['concat', 'sum'] = 'concat', workspace: int = 512,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None, num_args: _t.Any = ...,
    **kwargs: _t.Any,
) -> _Symbol:
    """Enlarges (batch, channel, height, width) data `scale` times.

    nearest   y[i, j] = x[i // scale, j // scale]. Further inputs are enlarged to the same size,
              and then concatenated along the channels or summed, as `multi_input_mode` says.
    bilinear  A Deconvolution of each channel with its own filter, which is bilinear if the second
              input is. That has shape (channels, 1, k, k), where k = 2*scale - scale % 2.

    `num_filter` is the number of channels, for bilinear. `workspace` has no effect on a CPU."""

def abs(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = |x|."""

def adam_update(
    weight: _Symbol | None = None, grad: _Symbol | None = None, mean: _Symbol | None = None,
    var: _Symbol | None = None, lr: float = ..., beta1: float = 0.9, beta2: float = 0.999,
    epsilon: float = 1e-08, wd: float = 0.0, rescale_grad: float = 1.0, clip_gradient: float = -1.0,
    lazy_update: bool = True, *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """weight - lr * mean / (sqrt(var) + epsilon), without bias correction, after:

    grad = clip(rescale_grad * grad + wd * weight)
    mean = beta1 * mean + (1 - beta1) * grad
    var = beta2 * var + (1 - beta2) * grad**2"""

def add_n(
    *data: _Symbol | _t.Sequence[_Symbol], name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, num_args: _t.Any = ..., **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = the sum of all inputs, which have one shape."""

def all_finite(
    data: _Symbol | None = None, init_output: bool = True, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """1 if no element is infinite or NaN, else 0."""

def amp_cast(
    data: _Symbol | None = None, dtype: _DTypeLike = ..., *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = x converted to `dtype` if it holds floats, and else x itself."""

def amp_multicast(
    *data: _Symbol | _t.Sequence[_Symbol], cast_narrow: bool = False, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, num_outputs: _t.Any = ...,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Each input, with floats converted to the widest (`cast_narrow`: narrowest) among them."""

def arccos(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = the inverse cosine of x."""

def arccosh(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = the inverse of cosh."""

def arcsin(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = the inverse sine of x."""

def arcsinh(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = the inverse of sinh."""

def arctan(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = the inverse tangent of x."""

def arctanh(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = the inverse of tanh."""

def argmax(
    data: _Symbol | None = None, axis: int | None = None, keepdims: bool = False, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The index of the first maximum along `axis` (default: of the flat array), in x's dtype."""

def argmax_channel(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The index of the first maximum along axis 1, in x's dtype."""

def argmin(
    data: _Symbol | None = None, axis: int | None = None, keepdims: bool = False, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The index of the first minimum along `axis` (default: of the flat array), in x's dtype."""

def argsort(
    data: _Symbol | None = None, axis: int | None = -1, is_ascend: bool = True,
    dtype: _DTypeLike = ..., *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The indices that sort x along `axis` (None: the flat array), as `dtype`.

    Equal elements keep their order, and NaN counts as the largest value."""

def batch_dot(
    lhs: _Symbol | None = None, rhs: _Symbol | None = None, transpose_a: bool = False,
    transpose_b: bool = False, forward_stype: _t.Literal['default'] | None = None, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y[i..., :, :] = lhs[i..., :, :] @ rhs[i..., :, :], for inputs of at least 3 axes.

    `transpose_a` and `transpose_b` transpose the matrices of `lhs` and of `rhs` first."""

def batch_take(
    a: _Symbol | None = None, indices: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y[i] = a[i, indices[i]]. Indices are clipped to the rows."""

def broadcast_add(
    lhs: _Symbol | None = None, rhs: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = lhs + rhs, with broadcasting."""

def broadcast_axes(
    data: _Symbol | None = None, axis: _t.Sequence[int] | int = (),
    size: _t.Sequence[int] | int = (), *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Repeats each axis in `axis`, which has size 1, to reach its size in `size`."""

def broadcast_axis(
    data: _Symbol | None = None, axis: _t.Sequence[int] | int = (),
    size: _t.Sequence[int] | int = (), *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Repeats each axis in `axis`, which has size 1, to reach its size in `size`."""

def broadcast_div(
    lhs: _Symbol | None = None, rhs: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = lhs / rhs, with broadcasting. Integers round towards zero, and x / 0 is 0 for them.

    A CSR lhs stays so if rhs is a dense row or column."""

def broadcast_equal(
    lhs: _Symbol | None = None, rhs: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """1 where lhs == rhs, else 0, with broadcasting."""

def broadcast_greater(
    lhs: _Symbol | None = None, rhs: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """1 where lhs > rhs, else 0, with broadcasting."""

def broadcast_greater_equal(
    lhs: _Symbol | None = None, rhs: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """1 where lhs >= rhs, else 0, with broadcasting."""

def broadcast_hypot(
    lhs: _Symbol | None = None, rhs: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = sqrt(lhs ** 2 + rhs ** 2), with broadcasting."""

def broadcast_lesser(
    lhs: _Symbol | None = None, rhs: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """1 where lhs < rhs, else 0, with broadcasting."""

def broadcast_lesser_equal(
    lhs: _Symbol | None = None, rhs: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """1 where lhs <= rhs, else 0, with broadcasting."""

def broadcast_like(
    lhs: _Symbol | None = None, rhs: _Symbol | None = None,
    lhs_axes: _t.Sequence[int] | int | None = None, rhs_axes: _t.Sequence[int] | int | None = None,
    *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """`lhs` broadcast to the shape of `rhs`, or its `lhs_axes` to the sizes of `rhs_axes`."""

def broadcast_logical_and(
    lhs: _Symbol | None = None, rhs: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """1 where both lhs and rhs are nonzero, else 0, with broadcasting."""

def broadcast_logical_or(
    lhs: _Symbol | None = None, rhs: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """1 where lhs or rhs is nonzero, else 0, with broadcasting."""

def broadcast_logical_xor(
    lhs: _Symbol | None = None, rhs: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """1 where exactly one of lhs and rhs is nonzero, else 0, with broadcasting."""

def broadcast_maximum(
    lhs: _Symbol | None = None, rhs: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = max(lhs, rhs), with broadcasting. NaN is passed on."""

def broadcast_minimum(
    lhs: _Symbol | None = None, rhs: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = min(lhs, rhs), with broadcasting. NaN is passed on."""

def broadcast_minus(
    lhs: _Symbol | None = None, rhs: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = lhs - rhs, with broadcasting."""

def broadcast_mod(
    lhs: _Symbol | None = None, rhs: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = lhs % rhs, with broadcasting. It has the divisor's sign, and is 0 where that is 0."""

def broadcast_mul(
    lhs: _Symbol | None = None, rhs: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = lhs * rhs, with broadcasting. A CSR lhs stays so if rhs is a dense row or column."""

def broadcast_not_equal(
    lhs: _Symbol | None = None, rhs: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """1 where lhs != rhs, else 0, with broadcasting."""

def broadcast_plus(
    lhs: _Symbol | None = None, rhs: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = lhs + rhs, with broadcasting."""

def broadcast_power(
    lhs: _Symbol | None = None, rhs: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = lhs ** rhs, with broadcasting."""

def broadcast_sub(
    lhs: _Symbol | None = None, rhs: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = lhs - rhs, with broadcasting."""

def broadcast_to(
    data: _Symbol | None = None, shape: _t.Sequence[int] | int = (), *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Repeats axes of size 1 to reach `shape`, in which 0 (np_shape: -1) keeps the input's size."""

def cast(
    data: _Symbol | None = None, dtype: _DTypeLike = ..., *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = x converted to `dtype`. Floats become integers by rounding towards zero."""

def cast_storage(
    data: _Symbol | None = None, stype: _t.Literal['default', 'row_sparse', 'csr'] = ..., *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = x in the storage type `stype`. Of a dense x, the zeros are not stored."""

def cbrt(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = the cube root of x."""

def ceil(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = x rounded up."""

def choose_element_0index(
    data: _Symbol | None = None, index: _Symbol | None = None, axis: int = -1,
    keepdims: bool = False, mode: _t.Literal['clip', 'wrap'] = 'clip', *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y[i..., k...] = data[i..., index[i..., k...], k...], where `axis` is the one indexed.

    `index` lacks that axis, or has size 1 there. `mode` says what becomes of one outside [0, size)."""

def clip(
    data: _Symbol | None = None, a_min: float = ..., a_max: float = ..., *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = min(max(x, a_min), a_max). NaN is passed on."""

def col2im(
    data: _Symbol | None = None, output_size: _t.Sequence[int] | int = ...,
    kernel: _t.Sequence[int] | int = ..., stride: _t.Sequence[int] | int = (),
    dilate: _t.Sequence[int] | int = (), pad: _t.Sequence[int] | int = (), *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Adds each column to the window that `im2col` takes it from, in images of `output_size`."""

def concat(
    *data: _Symbol | _t.Sequence[_Symbol], dim: int = 1, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, num_args: _t.Any = ..., **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Joins the inputs along axis `dim`. Their other sizes must agree."""

def cos(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = the cosine of x."""

def cosh(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = (exp(x) + exp(-x)) / 2."""

def crop(
    data: _Symbol | None = None, begin: _t.Sequence[int | None] | int = ...,
    end: _t.Sequence[int | None] | int = ..., step: _t.Sequence[int | None] | int = (), *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = x[begin[0]:end[0]:step[0], begin[1]:end[1]:step[1], ...], as in Python."""

def ctc_loss(
    data: _Symbol | None = None, label: _Symbol | None = None, data_lengths: _Symbol | None = None,
    label_lengths: _Symbol | None = None, use_data_lengths: bool = False,
    use_label_lengths: bool = False, blank_label: _t.Literal['first', 'last'] = 'first', *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y[b] = -log of the probability that softmax(data[:, b]) spells label[b], once repeats are
    merged and blanks removed. `data` is (time, batch, classes) and `label` is (batch, length).

    With `blank_label` \"first\" the blank is class 0, and a label ends at its first 0. With \"last\"
    it is the last class, and a label ends at its first -1. `use_data_lengths` and
    `use_label_lengths` add inputs that give each sample's lengths. A label that is too long for
    its data has the loss inf and a zero gradient."""

def cumsum(
    a: _Symbol | None = None, axis: int | None = None, dtype: _DTypeLike | None = None, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y[i] = a[0] + ... + a[i] along `axis` (default: of the flat array), as `dtype`."""

def degrees(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = x * 180 / pi."""

def depth_to_space(
    data: _Symbol | None = None, block_size: int = ..., *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y[n, c, h * b + i, w * b + j] = x[n, (i * b + j) * C + c, h, w].

    b is `block_size`, and C is the number of channels of y."""

def diag(
    data: _Symbol | None = None, k: int = 0, axis1: int = 0, axis2: int = 1, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Diagonal `k` (upwards from the main one) of axes `axis1` and `axis2`, as the last axis.

    For a vector, the square matrix that has it as that diagonal."""

def dot(
    lhs: _Symbol | None = None, rhs: _Symbol | None = None, transpose_a: bool = False,
    transpose_b: bool = False,
    forward_stype: _t.Literal['default', 'row_sparse', 'csr'] | None = None, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y[i..., j...] = sum over k of lhs[i..., k] * rhs[k, j...]; two vectors give shape (1,).

    `transpose_a` sums over the first axis of `lhs`, and `transpose_b` over the last of `rhs`.
    A transposed CSR lhs gives a row-sparse y, and a dense matrix times a CSR one a CSR y, unless
    `forward_stype` names another storage type."""

def elemwise_add(
    lhs: _Symbol | None = None, rhs: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = lhs + rhs."""

def elemwise_div(
    lhs: _Symbol | None = None, rhs: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = lhs / rhs. Integers round towards zero, and x / 0 is 0 for them."""

def elemwise_mul(
    lhs: _Symbol | None = None, rhs: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = lhs * rhs. With one sparse operand and a dense one, y stores what the sparse one does."""

def elemwise_sub(
    lhs: _Symbol | None = None, rhs: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = lhs - rhs."""

def erf(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = the error function of x."""

def erfinv(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = the inverse of erf."""

def exp(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = e ** x."""

def expand_dims(
    data: _Symbol | None = None, axis: int = ..., *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Inserts an axis of size 1, which is `axis` of the result."""

def expm1(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = exp(x) - 1, accurate near 0."""

def fill_element_0index(
    lhs: _Symbol | None = None, mhs: _Symbol | None = None, rhs: _Symbol | None = None, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """A copy of the matrix `lhs` with y[i, rhs[i]] = mhs[i]."""

def fix(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = x rounded towards zero."""

def flatten(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Shape (d0, d1, ..., dn) becomes (d0, d1 * ... * dn)."""

def flip(
    data: _Symbol | None = None, axis: _t.Sequence[int] | int = ..., *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """x with its elements in reverse order along each axis in `axis`."""

def floor(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = x rounded down."""

def ftml_update(
    weight: _Symbol | None = None, grad: _Symbol | None = None, d: _Symbol | None = None,
    v: _Symbol | None = None, z: _Symbol | None = None, lr: float = ..., beta1: float = 0.6,
    beta2: float = 0.999, epsilon: float = 1e-08, t: int = ..., wd: float = 0.0,
    rescale_grad: float = 1.0, clip_grad: float = -1.0, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, lazy_update: _t.Any = ...,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Step `t` of \"follow the moving leader\", which gives -z / d after:

    grad = clip(rescale_grad * grad + wd * weight)
    v = beta2 * v + (1 - beta2) * grad**2
    new_d = (1 - beta1**t) / lr * (sqrt(v / (1 - beta2**t)) + epsilon)
    z = beta1 * z + (1 - beta1) * grad - (new_d - beta1 * d) * weight"""

def ftrl_update(
    weight: _Symbol | None = None, grad: _Symbol | None = None, z: _Symbol | None = None,
    n: _Symbol | None = None, lr: float = ..., lamda1: float = 0.01, beta: float = 1.0,
    wd: float = 0.0, rescale_grad: float = 1.0, clip_gradient: float = -1.0, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None, lazy_update: _t.Any = ...,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """(clip(z, -lamda1, lamda1) - z) / ((beta + sqrt(n)) / lr + wd), after:

    grad = clip(rescale_grad * grad)
    z = z + grad - (sqrt(n + grad**2) - sqrt(n)) * weight / lr
    n = n + grad**2

    It is lazy only if the weight and the states are row-sparse too."""

def gamma(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = the gamma function of x."""

def gammaln(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = log(|gamma(x)|)."""

def gather_nd(
    data: _Symbol | None = None, indices: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y[j..., k...] = data[indices[0, j...], ..., indices[M - 1, j...], k...].

    Negative indices count from the end."""

def hard_sigmoid(
    data: _Symbol | None = None, alpha: float = 0.2, beta: float = 0.5, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = min(max(alpha * x + beta, 0), 1)."""

def identity(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = x."""

def im2col(
    data: _Symbol | None = None, kernel: _t.Sequence[int] | int = ...,
    stride: _t.Sequence[int] | int = (), dilate: _t.Sequence[int] | int = (),
    pad: _t.Sequence[int] | int = (), *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The windows of (batch, channel, ...) data, as (batch, channel * kernel size, windows)."""

def khatri_rao(
    *data: _Symbol | _t.Sequence[_Symbol], name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, num_args: _t.Any = ..., **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Column k of y is the Kronecker product of column k of every matrix."""

def lamb_update_phase1(
    weight: _Symbol | None = None, grad: _Symbol | None = None, mean: _Symbol | None = None,
    var: _Symbol | None = None, beta1: float = 0.9, beta2: float = 0.999, epsilon: float = 1e-06,
    t: int = ..., bias_correction: bool = True, wd: float = ..., rescale_grad: float = 1.0,
    clip_gradient: float = -1.0, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, lazy_update: _t.Any = ...,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The direction mean / (sqrt(var) + epsilon) + wd * weight, after:

    grad = clip(rescale_grad * grad)
    mean = beta1 * mean + (1 - beta1) * grad
    var = beta2 * var + (1 - beta2) * grad**2

    With `bias_correction`, the direction divides each average by 1 - beta**t."""

def lamb_update_phase2(
    weight: _Symbol | None = None, g: _Symbol | None = None, r1: _Symbol | None = None,
    r2: _Symbol | None = None, lr: float = ..., lower_bound: float = -1.0,
    upper_bound: float = -1.0, *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    lazy_update: _t.Any = ..., **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """weight - lr * r1 / r2 * g, where r1 is the norm of the weight and r2 that of the direction g.

    r1 is kept within the bounds that are not negative. If either norm is 0, their ratio is 1."""

def linalg_det(
    A: _Symbol | None = None, *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The determinant of each matrix."""

def linalg_extractdiag(
    A: _Symbol | None = None, offset: int = 0, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The diagonal of each square matrix that lies `offset` above the main one."""

def linalg_extracttrian(
    A: _Symbol | None = None, offset: int = 0, lower: bool = True, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """A triangle of each square matrix, row by row.

    It lies above and on the diagonal of a positive `offset`, or below and on that of a negative
    one. For the main diagonal, `lower` decides."""

def linalg_gelqf(
    A: _Symbol | None = None, *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Q and L with A = L @ Q, where Q has orthonormal rows and L is lower triangular.

    A has full rank, and no more rows than columns."""

def linalg_gemm(
    A: _Symbol | None = None, B: _Symbol | None = None, C: _Symbol | None = None,
    transpose_a: bool = False, transpose_b: bool = False, alpha: float = 1.0, beta: float = 1.0,
    axis: int = -2, *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = alpha * A @ B + beta * C for each triple of matrices. A and B may be transposed first.

    Rows lie along `axis` and columns along the last axis. The others are batch axes."""

def linalg_gemm2(
    A: _Symbol | None = None, B: _Symbol | None = None, transpose_a: bool = False,
    transpose_b: bool = False, alpha: float = 1.0, axis: int = -2, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = alpha * A @ B for each pair of matrices, either of which may be transposed first.

    Rows lie along `axis` and columns along the last axis. The others are batch axes."""

def linalg_inverse(
    A: _Symbol | None = None, *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The inverse of each matrix. A singular matrix is refused."""

def linalg_makediag(
    A: _Symbol | None = None, offset: int = 0, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Square matrices of zeros, with each vector on the diagonal `offset` above the main one."""

def linalg_maketrian(
    A: _Symbol | None = None, offset: int = 0, lower: bool = True, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Square matrices of zeros, with each vector where `extracttrian` would take it from."""

def linalg_potrf(
    A: _Symbol | None = None, lower: bool = True, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The lower triangular L with A = L @ L.T, for symmetric positive definite A.

    Only the lower triangle of A is read, and the gradient is symmetric. With `lower=False` it
    reads the upper triangle and gives L.T."""

def linalg_potri(
    A: _Symbol | None = None, lower: bool = True, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The inverse of A @ A.T, where A is a lower triangular factor such as `potrf` gives.

    With `lower=False`, that of A.T @ A for upper triangular A."""

def linalg_slogdet(
    A: _Symbol | None = None, *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The sign of each matrix's determinant, and the logarithm of its absolute value.

    A singular matrix gives 0 and -inf, and its gradient is NaN."""

def linalg_sumlogdiag(
    A: _Symbol | None = None, *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The sum of the logarithms of each square matrix's diagonal."""

def linalg_syrk(
    A: _Symbol | None = None, transpose: bool = False, alpha: float = 1.0, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = alpha * A @ A.T for each matrix, or alpha * A.T @ A with `transpose`."""

def linalg_trmm(
    A: _Symbol | None = None, B: _Symbol | None = None, transpose: bool = False,
    rightside: bool = False, lower: bool = True, alpha: float = 1.0, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = alpha * A @ B, or alpha * B @ A with `rightside`. `transpose` transposes A first.

    Only the lower triangle of A is read, or the upper one with `lower=False`."""

def linalg_trsm(
    A: _Symbol | None = None, B: _Symbol | None = None, transpose: bool = False,
    rightside: bool = False, lower: bool = True, alpha: float = 1.0, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The y with A @ y = alpha * B, or y @ A = alpha * B with `rightside`.

    `transpose` transposes A first. Only the lower triangle of A is read, or the upper one with
    `lower=False`."""

def log(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = the natural logarithm of x."""

def log10(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = the logarithm of x to base 10."""

def log1p(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = log(1 + x), accurate near 0."""

def log2(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = the logarithm of x to base 2."""

def log_softmax(
    data: _Symbol | None = None, axis: int = -1, temperature: float | None = None,
    dtype: _DTypeLike | None = None, use_length: bool | None = False, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = log(softmax(x)), without overflow."""

def logical_not(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """1 where x is 0, else 0."""

def make_loss(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = x, with the gradient 1 whatever gradient comes in."""

def max(
    data: _Symbol | None = None, axis: _t.Sequence[int] | int | None = None, keepdims: bool = False,
    exclude: bool = False, *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The largest element along `axis` (default: all axes), or with `exclude` along the others.

    NaN is passed on. Each of several equal maxima gets the whole gradient."""

def max_axis(
    data: _Symbol | None = None, axis: _t.Sequence[int] | int | None = None, keepdims: bool = False,
    exclude: bool = False, *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The largest element along `axis` (default: all axes), or with `exclude` along the others.

    NaN is passed on. Each of several equal maxima gets the whole gradient."""

def mean(
    data: _Symbol | None = None, axis: _t.Sequence[int] | int | None = None, keepdims: bool = False,
    exclude: bool = False, *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The mean along `axis` (default: all axes), or with `exclude` along all other axes."""

def min(
    data: _Symbol | None = None, axis: _t.Sequence[int] | int | None = None, keepdims: bool = False,
    exclude: bool = False, *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The smallest element along `axis` (default: all axes), or with `exclude` along the others.

    NaN is passed on. Each of several equal minima gets the whole gradient."""

def min_axis(
    data: _Symbol | None = None, axis: _t.Sequence[int] | int | None = None, keepdims: bool = False,
    exclude: bool = False, *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The smallest element along `axis` (default: all axes), or with `exclude` along the others.

    NaN is passed on. Each of several equal minima gets the whole gradient."""

def moments(
    data: _Symbol | None = None, axes: _t.Sequence[int] | int | None = None, keepdims: bool = False,
    *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The mean, and the mean of (x - mean) ** 2, along `axes` (default: all axes)."""

def mp_lamb_update_phase1(
    weight: _Symbol | None = None, grad: _Symbol | None = None, mean: _Symbol | None = None,
    var: _Symbol | None = None, weight32: _Symbol | None = None, beta1: float = 0.9,
    beta2: float = 0.999, epsilon: float = 1e-06, t: int = ..., bias_correction: bool = True,
    wd: float = ..., rescale_grad: float = 1.0, clip_gradient: float = -1.0, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None, lazy_update: _t.Any = ...,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """`lamb_update_phase1` on a float32 master, weight32."""

def mp_lamb_update_phase2(
    weight: _Symbol | None = None, g: _Symbol | None = None, r1: _Symbol | None = None,
    r2: _Symbol | None = None, weight32: _Symbol | None = None, lr: float = ...,
    lower_bound: float = -1.0, upper_bound: float = -1.0, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, lazy_update: _t.Any = ...,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """`lamb_update_phase2` on a float32 master, weight32."""

def mp_nag_mom_update(
    weight: _Symbol | None = None, grad: _Symbol | None = None, mom: _Symbol | None = None,
    weight32: _Symbol | None = None, lr: float = ..., momentum: float = 0.0, wd: float = 0.0,
    rescale_grad: float = 1.0, clip_gradient: float = -1.0, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, lazy_update: _t.Any = ...,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """`nag_mom_update` on a float32 master, weight32."""

def mp_sgd_mom_update(
    weight: _Symbol | None = None, grad: _Symbol | None = None, mom: _Symbol | None = None,
    weight32: _Symbol | None = None, lr: float = ..., momentum: float = 0.0, wd: float = 0.0,
    rescale_grad: float = 1.0, clip_gradient: float = -1.0, lazy_update: bool = True, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """`sgd_mom_update` on a float32 master, weight32."""

def mp_sgd_update(
    weight: _Symbol | None = None, grad: _Symbol | None = None, weight32: _Symbol | None = None,
    lr: float = ..., wd: float = 0.0, rescale_grad: float = 1.0, clip_gradient: float = -1.0,
    lazy_update: bool = True, *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """`sgd_update` on a float32 master, weight32."""

def multi_all_finite(
    *data: _Symbol | _t.Sequence[_Symbol], init_output: bool = True, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, num_arrays: _t.Any = ...,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """1 if no element of any array is infinite or NaN, else 0."""

def multi_lars(
    lrs: _Symbol | None = None, weights_sum_sq: _Symbol | None = None,
    grads_sum_sq: _Symbol | None = None, wds: _Symbol | None = None, eta: float = ...,
    eps: float = ..., rescale_grad: float = 1.0, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The rates of LARS: lrs * eta * w / (g + wds * w + eps), or lrs where w or g is not positive.

    w = sqrt(weights_sum_sq), and g = rescale_grad * sqrt(grads_sum_sq)."""

def multi_mp_sgd_mom_update(
    *data: _Symbol | _t.Sequence[_Symbol], lrs: _t.Sequence[float] | float = ...,
    momentum: float = 0.0, wds: _t.Sequence[float] | float = ..., rescale_grad: float = 1.0,
    clip_gradient: float = -1.0, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    num_weights: _t.Any = ..., lazy_update: _t.Any = ..., **kwargs: _t.Any,
) -> _Symbol:
    """`sgd_mom_update` on a float32 master, weight32, for several weights. It takes weight, grad, mom, weight32 of each in turn."""

def multi_mp_sgd_update(
    *data: _Symbol | _t.Sequence[_Symbol], lrs: _t.Sequence[float] | float = ...,
    wds: _t.Sequence[float] | float = ..., rescale_grad: float = 1.0, clip_gradient: float = -1.0,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None, num_weights: _t.Any = ...,
    lazy_update: _t.Any = ..., **kwargs: _t.Any,
) -> _Symbol:
    """`sgd_update` on a float32 master, weight32, for several weights. It takes weight, grad, weight32 of each in turn."""

def multi_sgd_mom_update(
    *data: _Symbol | _t.Sequence[_Symbol], lrs: _t.Sequence[float] | float = ...,
    momentum: float = 0.0, wds: _t.Sequence[float] | float = ..., rescale_grad: float = 1.0,
    clip_gradient: float = -1.0, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    num_weights: _t.Any = ..., lazy_update: _t.Any = ..., **kwargs: _t.Any,
) -> _Symbol:
    """`sgd_mom_update`, for several weights. It takes weight, grad, mom of each in turn."""

def multi_sgd_update(
    *data: _Symbol | _t.Sequence[_Symbol], lrs: _t.Sequence[float] | float = ...,
    wds: _t.Sequence[float] | float = ..., rescale_grad: float = 1.0, clip_gradient: float = -1.0,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None, num_weights: _t.Any = ...,
    lazy_update: _t.Any = ..., **kwargs: _t.Any,
) -> _Symbol:
    """`sgd_update`, for several weights. It takes weight, grad of each in turn."""

def multi_sum_sq(
    *data: _Symbol | _t.Sequence[_Symbol], name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, num_arrays: _t.Any = ...,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The sum of the squares of each array."""

def nag_mom_update(
    weight: _Symbol | None = None, grad: _Symbol | None = None, mom: _Symbol | None = None,
    lr: float = ..., momentum: float = 0.0, wd: float = 0.0, rescale_grad: float = 1.0,
    clip_gradient: float = -1.0, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, lazy_update: _t.Any = ...,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Nesterov's momentum. With step(w) = lr * (clip(rescale_grad * grad) + wd * w):

    output = weight + momentum**2 * mom - (1 + momentum) * step(weight)
    mom = momentum * mom - step(output)

    The state takes the decay of the new weight, as MXNet's does when it updates in place."""

def nanprod(
    data: _Symbol | None = None, axis: _t.Sequence[int] | int | None = None, keepdims: bool = False,
    exclude: bool = False, *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """`prod`, with NaN counted as 1."""

def nansum(
    data: _Symbol | None = None, axis: _t.Sequence[int] | int | None = None, keepdims: bool = False,
    exclude: bool = False, *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """`sum`, with NaN counted as 0."""

def negative(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = -x."""

def norm(
    data: _Symbol | None = None, ord: int = 2, axis: _t.Sequence[int] | int | None = None,
    out_dtype: _DTypeLike | None = None, keepdims: bool = False, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = (sum of |x| ** ord) ** (1 / ord) along `axis` (default: all axes). `ord` is 1 or 2.

    The gradient is 0 where y is."""

def normal(
    loc: float = 0.0, scale: float = 1.0, shape: _t.Sequence[int] | int | None = None,
    ctx: str = '', dtype: _DTypeLike | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Normal samples with mean `loc` and standard deviation `scale`."""

def one_hot(
    indices: _Symbol | None = None, depth: int = ..., on_value: float = 1.0, off_value: float = 0.0,
    dtype: _DTypeLike = ..., *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y[i..., j] = on_value where indices[i...] is j, and else off_value, for j below `depth`."""

def ones_like(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Ones in the shape and dtype of x."""

def pad(
    data: _Symbol | None = None, mode: _t.Literal['constant', 'edge', 'reflect'] = ...,
    pad_width: _t.Sequence[int] | int = ..., constant_value: float = 0.0, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Widens axis i by `pad_width[2 * i]` elements before and `pad_width[2 * i + 1]` after.

    They hold `constant_value`, copies of the \"edge\", or the elements that \"reflect\" about it."""

def pick(
    data: _Symbol | None = None, index: _Symbol | None = None, axis: int = -1,
    keepdims: bool = False, mode: _t.Literal['clip', 'wrap'] = 'clip', *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y[i..., k...] = data[i..., index[i..., k...], k...], where `axis` is the one indexed.

    `index` lacks that axis, or has size 1 there. `mode` says what becomes of one outside [0, size)."""

def preloaded_multi_mp_sgd_mom_update(
    *data: _Symbol | _t.Sequence[_Symbol], momentum: float = 0.0, rescale_grad: float = 1.0,
    clip_gradient: float = -1.0, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    num_weights: _t.Any = ..., lazy_update: _t.Any = ..., **kwargs: _t.Any,
) -> _Symbol:
    """`sgd_mom_update` on a float32 master, weight32, for several weights. It takes weight, grad, mom, weight32 of each in turn, and then lrs and wds."""

def preloaded_multi_mp_sgd_update(
    *data: _Symbol | _t.Sequence[_Symbol], rescale_grad: float = 1.0, clip_gradient: float = -1.0,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None, num_weights: _t.Any = ...,
    lazy_update: _t.Any = ..., **kwargs: _t.Any,
) -> _Symbol:
    """`sgd_update` on a float32 master, weight32, for several weights. It takes weight, grad, weight32 of each in turn, and then lrs and wds."""

def preloaded_multi_sgd_mom_update(
    *data: _Symbol | _t.Sequence[_Symbol], momentum: float = 0.0, rescale_grad: float = 1.0,
    clip_gradient: float = -1.0, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    num_weights: _t.Any = ..., lazy_update: _t.Any = ..., **kwargs: _t.Any,
) -> _Symbol:
    """`sgd_mom_update`, for several weights. It takes weight, grad, mom of each in turn, and then lrs and wds."""

def preloaded_multi_sgd_update(
    *data: _Symbol | _t.Sequence[_Symbol], rescale_grad: float = 1.0, clip_gradient: float = -1.0,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None, num_weights: _t.Any = ...,
    lazy_update: _t.Any = ..., **kwargs: _t.Any,
) -> _Symbol:
    """`sgd_update`, for several weights. It takes weight, grad of each in turn, and then lrs and wds."""

def prod(
    data: _Symbol | None = None, axis: _t.Sequence[int] | int | None = None, keepdims: bool = False,
    exclude: bool = False, *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The product along `axis` (default: all axes), or with `exclude` along all other axes."""

def radians(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = x * pi / 180."""

def random_exponential(
    lam: float = 1.0, shape: _t.Sequence[int] | int | None = None, ctx: str = '',
    dtype: _DTypeLike | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Exponential samples with mean 1 / `lam`."""

def random_gamma(
    alpha: float = 1.0, beta: float = 1.0, shape: _t.Sequence[int] | int | None = None,
    ctx: str = '', dtype: _DTypeLike | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Gamma samples with shape `alpha` and scale `beta`."""

def random_generalized_negative_binomial(
    mu: float = 1.0, alpha: float = 1.0, shape: _t.Sequence[int] | int | None = None, ctx: str = '',
    dtype: _DTypeLike | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Counts with mean `mu` and variance mu + alpha * mu ** 2."""

def random_negative_binomial(
    k: float = 1.0, p: float = 1.0, shape: _t.Sequence[int] | int | None = None, ctx: str = '',
    dtype: _DTypeLike | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Failures before `k` successes of probability `p`."""

def random_normal(
    loc: float = 0.0, scale: float = 1.0, shape: _t.Sequence[int] | int | None = None,
    ctx: str = '', dtype: _DTypeLike | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Normal samples with mean `loc` and standard deviation `scale`."""

def random_pdf_dirichlet(
    sample: _Symbol | None = None, alpha: _Symbol | None = None, is_log: bool = False, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The Dirichlet density of the vectors along the last axis, or with `is_log` its logarithm.

    `alpha` has the leading axes of `sample`, and its last."""

def random_pdf_exponential(
    sample: _Symbol | None = None, lam: _Symbol | None = None, is_log: bool = False, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The exponential density with rate `lam`, or with `is_log` its logarithm.

    `lam` has the leading axes of `sample`."""

def random_pdf_gamma(
    sample: _Symbol | None = None, alpha: _Symbol | None = None, beta: _Symbol | None = None,
    is_log: bool = False, *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The gamma density with shape `alpha` and rate `beta`, or with `is_log` its logarithm.

    The samplers' `beta` is the scale, 1 / rate. The parameters have the leading axes of `sample`."""

def random_pdf_generalized_negative_binomial(
    sample: _Symbol | None = None, mu: _Symbol | None = None, alpha: _Symbol | None = None,
    is_log: bool = False, *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The negative binomial probability with mean `mu` and dispersion `alpha`.

    `is_log` gives its logarithm. The parameters have the leading axes of `sample`."""

def random_pdf_negative_binomial(
    sample: _Symbol | None = None, k: _Symbol | None = None, p: _Symbol | None = None,
    is_log: bool = False, *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The probability of `sample` failures before `k` successes of probability `p` each.

    `is_log` gives its logarithm. The parameters have the leading axes of `sample`."""

def random_pdf_normal(
    sample: _Symbol | None = None, mu: _Symbol | None = None, sigma: _Symbol | None = None,
    is_log: bool = False, *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The normal density with mean `mu` and deviation `sigma`, or with `is_log` its logarithm.

    The parameters have the leading axes of `sample`."""

def random_pdf_poisson(
    sample: _Symbol | None = None, lam: _Symbol | None = None, is_log: bool = False, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The Poisson probability with mean `lam`, or with `is_log` its logarithm.

    `lam` has the leading axes of `sample`."""

def random_pdf_uniform(
    sample: _Symbol | None = None, low: _Symbol | None = None, high: _Symbol | None = None,
    is_log: bool = False, *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The density of the uniform distribution from `low` to `high`, or with `is_log` its logarithm.

    The parameters have the leading axes of `sample`."""

def random_poisson(
    lam: float = 1.0, shape: _t.Sequence[int] | int | None = None, ctx: str = '',
    dtype: _DTypeLike | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Poisson samples with mean `lam`."""

def random_randint(
    low: int = ..., high: int = ..., shape: _t.Sequence[int] | int | None = None, ctx: str = '',
    dtype: _DTypeLike | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Uniform integers in [low, high), as int32 by default."""

def random_uniform(
    low: float = 0.0, high: float = 1.0, shape: _t.Sequence[int] | int | None = None, ctx: str = '',
    dtype: _DTypeLike | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Uniform samples in [low, high)."""

def ravel_multi_index(
    data: _Symbol | None = None, shape: _t.Sequence[int] | int = ..., *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The flat index in `shape` of each point x[:, j...]. The first size may be -1."""

def rcbrt(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = 1 / cbrt(x)."""

def reciprocal(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = 1 / x."""

def relu(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = max(x, 0). NaN stays NaN."""

def repeat(
    data: _Symbol | None = None, repeats: int = ..., axis: int | None = None, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Each element `repeats` times in a row along `axis` (default: of the flat array)."""

def reshape(
    data: _Symbol | None = None, shape: _t.Sequence[int] | int = (), reverse: bool = False,
    target_shape: _t.Sequence[int] | int = (), keep_highest: bool = False, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The same elements in another shape. Besides sizes, `shape` may hold these codes:

    0 keeps the input's size at this position; -1 stands for whatever size is left; -2 keeps all
    remaining sizes; -3 merges two axes; -4 splits one axis into the two sizes that follow it.
    With `reverse`, codes and axes are matched from the right.

    Old graphs give `target_shape`, where 0 is the size left and `keep_highest` keeps axis 0."""

def reshape_like(
    lhs: _Symbol | None = None, rhs: _Symbol | None = None, lhs_begin: int | None = None,
    lhs_end: int | None = None, rhs_begin: int | None = None, rhs_end: int | None = None, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """`lhs` with its sizes [lhs_begin:lhs_end] replaced by sizes [rhs_begin:rhs_end] of `rhs`."""

def reverse(
    data: _Symbol | None = None, axis: _t.Sequence[int] | int = ..., *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """x with its elements in reverse order along each axis in `axis`."""

def rint(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = the whole number nearest to x. Halves are rounded down."""

def rmsprop_update(
    weight: _Symbol | None = None, grad: _Symbol | None = None, n: _Symbol | None = None,
    lr: float = ..., gamma1: float = 0.95, epsilon: float = 1e-08, wd: float = 0.0,
    rescale_grad: float = 1.0, clip_gradient: float = -1.0, clip_weights: float = -1.0, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None, lazy_update: _t.Any = ...,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """weight - lr * grad / sqrt(n + epsilon), kept within `clip_weights`, after:

    grad = clip(rescale_grad * grad + wd * weight)
    n = gamma1 * n + (1 - gamma1) * grad**2"""

def rmspropalex_update(
    weight: _Symbol | None = None, grad: _Symbol | None = None, n: _Symbol | None = None,
    g: _Symbol | None = None, delta: _Symbol | None = None, lr: float = ..., gamma1: float = 0.95,
    gamma2: float = 0.9, epsilon: float = 1e-08, wd: float = 0.0, rescale_grad: float = 1.0,
    clip_gradient: float = -1.0, clip_weights: float = -1.0, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, lazy_update: _t.Any = ...,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """weight + delta, kept within `clip_weights`, after:

    grad = clip(rescale_grad * grad + wd * weight)
    n = gamma1 * n + (1 - gamma1) * grad**2
    g = gamma1 * g + (1 - gamma1) * grad
    delta = gamma2 * delta - lr * grad / sqrt(n - g**2 + epsilon)"""

def round(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = the whole number nearest to x. Halves are rounded away from 0."""

def rsqrt(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = 1 / sqrt(x)."""

def sample_exponential(
    lam: _Symbol | None = None, shape: _t.Sequence[int] | int = (), dtype: _DTypeLike | None = None,
    *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Exponential samples with mean 1 / `lam`, `shape` for each element."""

def sample_gamma(
    alpha: _Symbol | None = None, beta: _Symbol | None = None, shape: _t.Sequence[int] | int = (),
    dtype: _DTypeLike | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Gamma samples with shape `alpha` and scale `beta`, `shape` for each element."""

def sample_generalized_negative_binomial(
    mu: _Symbol | None = None, alpha: _Symbol | None = None, shape: _t.Sequence[int] | int = (),
    dtype: _DTypeLike | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Counts with mean `mu` and variance mu + alpha * mu ** 2, `shape` for each element."""

def sample_multinomial(
    data: _Symbol | None = None, shape: _t.Sequence[int] | int = (), get_prob: bool = False,
    dtype: _DTypeLike = ..., *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Class indices, `shape` of them for each row of probabilities along the last axis of x.

    With `get_prob`, a second output holds log(x) of each drawn class, and has a gradient."""

def sample_negative_binomial(
    k: _Symbol | None = None, p: _Symbol | None = None, shape: _t.Sequence[int] | int = (),
    dtype: _DTypeLike | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Failures before `k` successes of probability `p`, `shape` for each element."""

def sample_normal(
    mu: _Symbol | None = None, sigma: _Symbol | None = None, shape: _t.Sequence[int] | int = (),
    dtype: _DTypeLike | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Normal samples with mean `mu` and standard deviation `sigma`, `shape` for each element."""

def sample_poisson(
    lam: _Symbol | None = None, shape: _t.Sequence[int] | int = (), dtype: _DTypeLike | None = None,
    *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Poisson samples with mean `lam`, `shape` for each element."""

def sample_uniform(
    low: _Symbol | None = None, high: _Symbol | None = None, shape: _t.Sequence[int] | int = (),
    dtype: _DTypeLike | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Uniform samples in [low, high), `shape` for each element."""

def scatter_nd(
    data: _Symbol | None = None, indices: _Symbol | None = None,
    shape: _t.Sequence[int] | int = ..., *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Zeros of `shape`, with y[indices[0, j...], ..., indices[M - 1, j...]] = data[j...].

    Negative indices count from the end. Of several writes to one element, the last one stays."""

def sgd_mom_update(
    weight: _Symbol | None = None, grad: _Symbol | None = None, mom: _Symbol | None = None,
    lr: float = ..., momentum: float = 0.0, wd: float = 0.0, rescale_grad: float = 1.0,
    clip_gradient: float = -1.0, lazy_update: bool = True, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """weight + mom, after this update of the state:

    mom = momentum * mom - lr * (clip(rescale_grad * grad) + wd * weight)"""

def sgd_update(
    weight: _Symbol | None = None, grad: _Symbol | None = None, lr: float = ..., wd: float = 0.0,
    rescale_grad: float = 1.0, clip_gradient: float = -1.0, lazy_update: bool = True, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """weight - lr * (clip(rescale_grad * grad) + wd * weight). A negative bound does not clip."""

def shape_array(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The shape of x, as a vector of int64."""

def shuffle(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """x with its first axis in a random order."""

def sigmoid(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = 1 / (1 + exp(-x))."""

def sign(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = -1, 0 or 1, with the sign of x. NaN is passed on."""

def signsgd_update(
    weight: _Symbol | None = None, grad: _Symbol | None = None, lr: float = ..., wd: float = 0.0,
    rescale_grad: float = 1.0, clip_gradient: float = -1.0, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, lazy_update: _t.Any = ...,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """(1 - lr * wd) * weight - lr * sign(clip(rescale_grad * grad))."""

def signum_update(
    weight: _Symbol | None = None, grad: _Symbol | None = None, mom: _Symbol | None = None,
    lr: float = ..., momentum: float = 0.0, wd: float = 0.0, rescale_grad: float = 1.0,
    clip_gradient: float = -1.0, wd_lh: float = 0.0, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, lazy_update: _t.Any = ...,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """(1 - lr * wd_lh) * weight + lr * sign(mom), after:

    mom = momentum * mom - (1 - momentum) * (clip(rescale_grad * grad) + wd * weight)"""

def sin(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = the sine of x."""

def sinh(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = (exp(x) - exp(-x)) / 2."""

def size_array(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The number of elements of x, as a vector of one int64."""

def slice(
    data: _Symbol | None = None, begin: _t.Sequence[int | None] | int = ...,
    end: _t.Sequence[int | None] | int = ..., step: _t.Sequence[int | None] | int = (), *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = x[begin[0]:end[0]:step[0], begin[1]:end[1]:step[1], ...], as in Python."""

def slice_axis(
    data: _Symbol | None = None, axis: int = ..., begin: int = ..., end: int | None = None, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The elements from `begin` up to `end` (None: the last) along `axis`.

    Negative positions count from the end."""

def slice_like(
    data: _Symbol | None = None, shape_like: _Symbol | None = None,
    axes: _t.Sequence[int] | int = (), *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The start of `data`, as long as `shape_like` along `axes` (default: all axes)."""

def smooth_l1(
    data: _Symbol | None = None, scalar: float = 1.0, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = s * x ** 2 / 2 where |x| < 1 / s, and |x| - 0.5 / s elsewhere, with s = scalar ** 2."""

def softmax(
    data: _Symbol | None = None, length: _Symbol | None = None, axis: int = -1,
    temperature: float | None = None, dtype: _DTypeLike | None = None,
    use_length: bool | None = False, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = exp(x / temperature) / sum(exp(x / temperature)) along `axis`.

    With `use_length`, only the first `length` elements along `axis` take part, and the others
    give 0. `length` has the data's shape without that axis."""

def softmax_cross_entropy(
    data: _Symbol | None = None, label: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = -sum over rows i of log(softmax(data[i])[label[i]]), of shape (1,)."""

def softmin(
    data: _Symbol | None = None, axis: int = -1, temperature: float | None = None,
    dtype: _DTypeLike | None = None, use_length: bool | None = False, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = softmax(-x)."""

def softsign(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = x / (1 + |x|)."""

def sort(
    data: _Symbol | None = None, axis: int | None = -1, is_ascend: bool = True, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """x sorted along `axis` (None: the flat array). NaN counts as the largest value."""

def space_to_depth(
    data: _Symbol | None = None, block_size: int = ..., *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y[n, (i * b + j) * C + c, h, w] = x[n, c, h * b + i, w * b + j].

    b is `block_size`, and C is the number of channels of x."""

def split(
    data: _Symbol | None = None, num_outputs: int = ..., axis: int = 1, squeeze_axis: bool = False,
    *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Splits `axis` into `num_outputs` equal parts. `squeeze_axis` drops it, if left at 1."""

def sqrt(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = x ** 0.5."""

def square(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = x * x."""

def squeeze(
    data: _Symbol | None = None, axis: _t.Sequence[int] | int | None = None, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Removes the axes in `axis`, which must have size 1, or all axes of size 1."""

def stack(
    *data: _Symbol | _t.Sequence[_Symbol], axis: int = 0, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, num_args: _t.Any = ..., **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Joins inputs of one shape along a new axis, which is `axis` of the result."""

def stop_gradient(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = x, but no gradient flows back to x."""

def sum(
    data: _Symbol | None = None, axis: _t.Sequence[int] | int | None = None, keepdims: bool = False,
    exclude: bool = False, *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The sum along `axis` (default: all axes), or with `exclude` along all other axes."""

def sum_axis(
    data: _Symbol | None = None, axis: _t.Sequence[int] | int | None = None, keepdims: bool = False,
    exclude: bool = False, *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The sum along `axis` (default: all axes), or with `exclude` along all other axes."""

def swapaxes(
    data: _Symbol | None = None, dim1: int = 0, dim2: int = 0, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """x with axes `dim1` and `dim2` exchanged."""

def take(
    a: _Symbol | None = None, indices: _Symbol | None = None, axis: int = 0,
    mode: _t.Literal['clip', 'raise', 'wrap'] = 'clip', *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y[i..., j..., k...] = a[i..., indices[j...], k...], where `axis` is the one indexed.

    Indices are truncated. `mode` says what becomes of one outside [0, size)."""

def tan(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = the tangent of x."""

def tanh(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = tanh(x)."""

def tile(
    data: _Symbol | None = None, reps: _t.Sequence[int] | int = ..., *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """`reps[i]` copies of x along axis i. The shorter of shape and `reps` gets leading ones."""

def topk(
    data: _Symbol | None = None, axis: int | None = -1, k: int = 1,
    ret_typ: _t.Literal['both', 'indices', 'mask', 'value'] = 'indices', is_ascend: bool = False,
    dtype: _DTypeLike = ..., *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The `k` largest (`is_ascend`: smallest) elements along `axis` (None: the flat array).

    `ret_typ` asks for their \"value\", their \"indices\" as `dtype`, \"both\", or a \"mask\" like x with
    ones at their positions. k < 1 means all. Equal elements keep their order, and NaN counts as the
    largest value."""

def transpose(
    data: _Symbol | None = None, axes: _t.Sequence[int] | int = (), *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Axis i of the result is axis `axes[i]` of x. By default the axes are reversed."""

def trunc(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = x rounded towards zero."""

def uniform(
    low: float = 0.0, high: float = 1.0, shape: _t.Sequence[int] | int | None = None, ctx: str = '',
    dtype: _DTypeLike | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Uniform samples in [low, high)."""

def unravel_index(
    data: _Symbol | None = None, shape: _t.Sequence[int] | int = ..., *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y[:, j...] = the coordinates in `shape` of flat index x[j...]. The first size may be -1."""

def where(
    condition: _Symbol | None = None, x: _Symbol | None = None, y: _Symbol | None = None, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """x where `condition` is nonzero, and y elsewhere. A vector of conditions chooses rows."""

def zeros_like(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Zeros in the shape and dtype of x."""
