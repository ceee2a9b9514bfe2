# Written by tools/generate from the operator definitions. Run `make generate` to update it.
# ruff: noqa
# fmt: off
import typing as _t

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

def AdaptiveAvgPooling2D(
    data: _Symbol | None = None, output_size: _t.Sequence[int] | int = (), *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Averages (batch, channel, height, width) data over windows that give `output_size`.

    Along an axis of n inputs and m outputs, window i is floor(i*n/m) up to ceil((i + 1)*n/m).
    `output_size` is (height, width), or one number for both, or empty for (1, 1)."""

def BatchNormWithReLU(
    data: _Symbol | None = None, gamma: _Symbol | None = None, beta: _Symbol | None = None,
    moving_mean: _Symbol | None = None, moving_var: _Symbol | None = None,
    eps: float = 0.0010000000474974513, momentum: float = 0.8999999761581421,
    fix_gamma: bool = True, use_global_stats: bool = False, output_mean_var: bool = False,
    axis: int = 1, cudnn_off: bool = False, min_calib_range: float | None = None,
    max_calib_range: float | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_Hints],
) -> _Symbol:
    """y = max(BatchNorm(x), 0), with the attributes and further outputs of `BatchNorm`."""

def BilinearResize2D(
    data: _Symbol | None = None, like: _Symbol | None = None, height: int = 1, width: int = 1,
    scale_height: float | None = None, scale_width: float | None = None,
    mode: _t.Literal['size', 'odd_scale', 'like', 'to_even_down', 'to_even_up', 'to_odd_down', 'to_odd_up'] = 'size',
    align_corners: bool = True, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Resizes (batch, channel, height, width) data by linear interpolation along both axes.

    `mode` sets the output's height from the input's, n, and its width likewise:

    size          floor(n * scale_height), or `height` if there is no scale
    odd_scale     floor(n * scale_height) for an even n, else floor((n - 1) * scale_height) + 1
    like          that of the input `like`
    to_even_down  n, or the number below if n is odd; the other three likewise

    Of m outputs, number i reads position i * (n - 1) / (m - 1) with `align_corners`, and else
    (i + 0.5) * n / m - 0.5, kept within the data. If m is 1, it reads position 0."""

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

def DeformableConvolution(
    data: _Symbol | None = None, offset: _Symbol | None = None, weight: _Symbol | None = None,
    bias: _Symbol | None = None, kernel: _t.Sequence[int] | int = ...,
    stride: _t.Sequence[int] | int = (), dilate: _t.Sequence[int] | int = (),
    pad: _t.Sequence[int] | int = (), num_filter: int = ..., num_group: int = 1,
    num_deformable_group: int = 1, workspace: int = 1024, no_bias: bool = False,
    layout: str | None = None, *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_Hints],
) -> _Symbol:
    """A 2-D `Convolution` that reads each tap at a moved point, by bilinear interpolation.

    `offset` has the output's height and width, and the channels (num_deformable_group, *kernel, 2):
    the move down and the move to the right, for each group of the data's channels. A point before
    the first pixel, or a whole pixel past the last, gives 0. `workspace` has no effect."""

def DeformablePSROIPooling(
    data: _Symbol | None = None, rois: _Symbol | None = None, trans: _Symbol | None = None,
    spatial_scale: float = ..., output_dim: int = ..., group_size: int = ...,
    pooled_size: int = ..., part_size: int = 0, sample_per_part: int = 1, trans_std: float = 0.0,
    no_trans: bool = False, *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """`PSROIPooling` whose bins move, and average `sample_per_part` squared bilinear samples.

    `trans` is (regions, 2 * classes, part_size, part_size): for each class, an equal share of
    `output_dim`, the moves to the right and down, in units of `trans_std` times the region's size.
    A `part_size` of 0 means `pooled_size`. With `no_trans` nothing moves. Samples over half a pixel
    outside the data do not count. `rois` gets no gradient."""

def ModulatedDeformableConvolution(
    data: _Symbol | None = None, offset: _Symbol | None = None, mask: _Symbol | None = None,
    weight: _Symbol | None = None, bias: _Symbol | None = None,
    kernel: _t.Sequence[int] | int = ..., stride: _t.Sequence[int] | int = (),
    dilate: _t.Sequence[int] | int = (), pad: _t.Sequence[int] | int = (), num_filter: int = ...,
    num_group: int = 1, num_deformable_group: int = 1, workspace: int = 1024, no_bias: bool = False,
    im2col_step: int = 64, layout: str | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_Hints],
) -> _Symbol:
    """`DeformableConvolution` in which each sample is multiplied by its value in `mask`.

    The channels of `mask` are (num_deformable_group, *kernel). The data is surrounded by zeros, so
    a sample fades out over the pixel beyond each edge. `workspace` and `im2col_step` do nothing."""

def MultiBoxDetection(
    cls_prob: _Symbol | None = None, loc_pred: _Symbol | None = None, anchor: _Symbol | None = None,
    clip: bool = True, threshold: float = 0.01, background_id: int = 0, nms_threshold: float = 0.5,
    force_suppress: bool = False, variances: _t.Sequence[float] | float = (0.1, 0.1, 0.2, 0.2),
    nms_topk: int = -1, *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Detections as (batch, anchors, 6) rows of (class, score, x1, y1, x2, y2).

    `cls_prob` is (batch, classes, anchors), where class 0 is the background, which the output's
    classes do not count. `loc_pred` is (batch, anchors * 4): offsets, which are multiplied by
    `variances` and applied to the corners in `anchor` as in `box_decode`.

    Anchors whose best class scores at least `threshold` come first, best first, and the other rows
    are -1. A row's class becomes -1 if it is not among the `nms_topk` best, or if a better one of
    its class (of any with `force_suppress`) overlaps it by `nms_threshold` or more. An
    `nms_threshold` outside (0, 1] turns off sorting and suppression. Gradients are zero.
    Class 0 is the background: as in MXNet, `background_id` has no effect."""

def MultiBoxPrior(
    data: _Symbol | None = None, sizes: _t.Sequence[float] | float = (1.0,),
    ratios: _t.Sequence[float] | float = (1.0,), clip: bool = False,
    steps: _t.Sequence[float] | float = (-1.0, -1.0),
    offsets: _t.Sequence[float] | float = (0.5, 0.5), *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The corners of anchor boxes around each pixel, as fractions of the image: (1, boxes, 4).

    A pixel has a box for each of `sizes` with the first ratio, and then for each further one of
    `ratios` with the first size. For data of H x W pixels,

    width = size * sqrt(ratio) * H / W,  height = size / sqrt(ratio)

    The centre (y, x) is (pixel + offsets) * steps, where steps that are not positive mean
    (1/H, 1/W). `clip` keeps the corners within 0 and 1."""

def MultiBoxTarget(
    anchor: _Symbol | None = None, label: _Symbol | None = None, cls_pred: _Symbol | None = None,
    overlap_threshold: float = 0.5, ignore_label: float = -1.0, negative_mining_ratio: float = -1.0,
    negative_mining_thresh: float = 0.5, minimum_negative_samples: int = 0,
    variances: _t.Sequence[float] | float = (0.1, 0.1, 0.2, 0.2), *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Training targets for (1, anchors, 4) corners: offsets, their mask, and classes.

    `label` is (batch, objects, 5 or more): rows of (class, x1, y1, x2, y2), up to the first class
    of -1. Each object claims its best free anchor, and any other anchor takes its best object if
    they overlap by more than a positive `overlap_threshold`. Such an anchor gets the object's class
    plus 1, and the offsets of `box_encode` divided by `variances`. The others get class 0.

    With a positive `negative_mining_ratio`, only that many for each matched anchor, and at least
    `minimum_negative_samples`, get class 0: of those that overlap by less than
    `negative_mining_thresh`, the ones that `cls_pred` (batch, classes, anchors) least takes for
    background. The rest get `ignore_label`, as does an image without objects. Gradients are zero."""

def MultiProposal(
    cls_prob: _Symbol | None = None, bbox_pred: _Symbol | None = None,
    im_info: _Symbol | None = None, rpn_pre_nms_top_n: int = 6000, rpn_post_nms_top_n: int = 300,
    threshold: float = 0.7, rpn_min_size: int = 16,
    scales: _t.Sequence[float] | float = (4.0, 8.0, 16.0, 32.0),
    ratios: _t.Sequence[float] | float = (0.5, 1.0, 2.0), feature_stride: int = 16,
    output_score: bool = False, iou_loss: bool = False, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """`rpn_post_nms_top_n` regions of each image, as rows of (image, x1, y1, x2, y2).

    Every `feature_stride` pixels there are A anchors, one for each of `ratios` and `scales`.
    `cls_prob` is (batch, 2*A, height, width), with the anchors' scores in its second half.
    `bbox_pred` is (batch, 4*A, height, width): offsets as in `box_decode`, or with `iou_loss`
    what to add to the corners. A row of `im_info` is an image's (height, width, scale).

    Boxes are clipped to the image. Those of anchors beyond it, or with a side below
    `rpn_min_size` * scale, score -1. The `rpn_pre_nms_top_n` best go through non-maximum
    suppression at `threshold`, and the survivors repeat if there are too few. `output_score` adds
    their scores as an output. Gradients are zero."""

def PSROIPooling(
    data: _Symbol | None = None, rois: _Symbol | None = None, spatial_scale: float = ...,
    output_dim: int = ..., pooled_size: int = ..., group_size: int = 0, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The mean in each of `pooled_size` x `pooled_size` bins of a region, from its own channels.

    The channels are (output_dim, group_size, group_size), and a bin reads the group at its spot
    in the region. A `group_size` of 0 means `pooled_size`. A row of `rois` is (image, x1, y1, x2,
    y2), and gives zeros if its image is negative. Corners are rounded and then multiplied by
    `spatial_scale`. Bins outside the data give 0. `rois` gets no gradient."""

def Proposal(
    cls_prob: _Symbol | None = None, bbox_pred: _Symbol | None = None,
    im_info: _Symbol | None = None, rpn_pre_nms_top_n: int = 6000, rpn_post_nms_top_n: int = 300,
    threshold: float = 0.7, rpn_min_size: int = 16,
    scales: _t.Sequence[float] | float = (4.0, 8.0, 16.0, 32.0),
    ratios: _t.Sequence[float] | float = (0.5, 1.0, 2.0), feature_stride: int = 16,
    output_score: bool = False, iou_loss: bool = False, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """`MultiProposal` for a batch of one image."""

def ROIAlign(
    data: _Symbol | None = None, rois: _Symbol | None = None,
    pooled_size: _t.Sequence[int] | int = ..., spatial_scale: float = ..., sample_ratio: int = -1,
    position_sensitive: bool = False, aligned: bool = False, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The mean of bilinear samples in each of `pooled_size` bins of each region.

    A row of `rois` is (image, x1, y1, x2, y2), and gives zeros if its image is negative. Corners
    are multiplied by `spatial_scale`. With `aligned` they move back half a pixel, and without it
    a region is at least one pixel wide. A bin has `sample_ratio` samples along each axis, or if
    that is not positive, one for each pixel of its length. With `position_sensitive`, each bin has
    its own input channel, so the output has channels / bins of them. `rois` gets no gradient."""

def RROIAlign(
    data: _Symbol | None = None, rois: _Symbol | None = None,
    pooled_size: _t.Sequence[int] | int = ..., spatial_scale: float = ..., sampling_ratio: int = -1,
    *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """`ROIAlign` for turned regions: a row of `rois` is (image, x, y, width, height, degrees).

    The centre (x, y) and the sizes are multiplied by `spatial_scale`, and the region is turned
    anticlockwise about its centre. A bin has `sampling_ratio` samples along each axis, or if that
    is not positive, one for each pixel of its length. A row with a negative image gives zeros.
    `rois` gets no gradient."""

def SparseEmbedding(
    data: _Symbol | None = None, weight: _Symbol | None = None, input_dim: int = ...,
    output_dim: int = ..., dtype: _DTypeLike = ..., sparse_grad: bool = True, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None, deterministic: _t.Any = ...,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """`Embedding`, whose gradient is row-sparse."""

def SyncBatchNorm(
    data: _Symbol | None = None, gamma: _Symbol | None = None, beta: _Symbol | None = None,
    moving_mean: _Symbol | None = None, moving_var: _Symbol | None = None,
    eps: float = 0.0010000000474974513, momentum: float = 0.8999999761581421,
    fix_gamma: bool = True, use_global_stats: bool = False, output_mean_var: bool = False, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None, ndev: _t.Any = ...,
    key: _t.Any = ..., **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """`BatchNorm` along axis 1. `output_mean_var` adds the mean and the variance.

    The whole batch is on one device, so `ndev` and `key` have no effect."""

def allclose(
    a: _Symbol | None = None, b: _Symbol | None = None, rtol: float = 1e-05, atol: float = 1e-08,
    equal_nan: bool = True, *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """1 if |a - b| <= atol + rtol * |b| everywhere, else 0, as uint8 of shape ().

    With `equal_nan`, NaN is close to NaN."""

def arange_like(
    data: _Symbol | None = None, start: float = 0.0, step: float = 1.0, repeat: int = 1,
    ctx: str = '', axis: int | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """start, start + step, ..., each `repeat` times, in x's shape or as long as its `axis`.

    The dtype of integer data must hold every value. `start` and `step` are truncated first."""

def bipartite_matching(
    data: _Symbol | None = None, is_ascend: bool = False, threshold: float = ..., topk: int = -1, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Pairs the rows and columns of (..., rows, columns) scores, taking the best that is left.

    The best is the highest above `threshold`, or with `is_ascend` the lowest below it. A positive
    `topk` limits the number of pairs. The outputs are each row's column and each column's row,
    or -1 for none. Gradients are zero."""

def boolean_mask(
    data: _Symbol | None = None, index: _Symbol | None = None, axis: int = 0,
    size: int | None = None, *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The slices of `data` along `axis` for which the vector `index` is not zero.

    `size` says how many there are. Without it, a graph is cut here, and compiled for each number."""

def box_decode(
    data: _Symbol | None = None, anchors: _Symbol | None = None, std0: float = 1.0,
    std1: float = 1.0, std2: float = 1.0, std3: float = 1.0, clip: float = -1.0,
    format: _t.Literal['corner', 'center'] = 'center', *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The corners of (1, boxes, 4) anchors, moved by (batch, boxes, 4) offsets.

    x = anchor_x + data[0] * std0 * anchor_width,  width = anchor_width * exp(data[2] * std2)

    and y and height likewise. A positive `clip` bounds the exponents. `format` is that of the
    anchors: \"corner\" (x1, y1, x2, y2) or \"center\" (x, y, width, height). Gradients are zero."""

def box_encode(
    samples: _Symbol | None = None, matches: _Symbol | None = None, anchors: _Symbol | None = None,
    refs: _Symbol | None = None, means: _Symbol | None = None, stds: _Symbol | None = None, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The offsets from (batch, boxes, 4) anchors to their matches in `refs`, and a mask.

    target[0] = ((x - anchor_x) / anchor_width - means[0]) / stds[0]
    target[2] = (log(width / anchor_width) - means[2]) / stds[2]

    and 1 and 3 likewise. Boxes are corners. `matches` holds each anchor's position in `refs`.
    Both outputs are 0 unless the anchor's value in `samples` exceeds 0.5. Gradients are zero."""

def box_iou(
    lhs: _Symbol | None = None, rhs: _Symbol | None = None,
    format: _t.Literal['corner', 'center'] = 'corner', *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y[i..., j...] = the intersection over union of the boxes lhs[i...] and rhs[j...].

    `format` is \"corner\" (x1, y1, x2, y2) or \"center\" (x, y, width, height). Gradients are zero."""

def box_nms(
    data: _Symbol | None = None, overlap_thresh: float = 0.5, valid_thresh: float = 0.0,
    topk: int = -1, coord_start: int = 2, score_index: int = 1, id_index: int = -1,
    background_id: int = -1, force_suppress: bool = False,
    in_format: _t.Literal['corner', 'center'] = 'corner',
    out_format: _t.Literal['corner', 'center'] = 'corner', *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Non-maximum suppression of (..., boxes, fields) data.

    A box has its score in field `score_index`, four coordinates from `coord_start` on, and its
    class in `id_index` unless that is negative. The candidates are the `topk` best boxes whose
    score exceeds `valid_thresh` and whose class is not `background_id`. From the best down, each
    one that is left removes those that it overlaps (intersection over union) by more than
    `overlap_thresh`: those of its own class, or with `force_suppress` of any.

    The survivors come first, best first, and the other rows are -1. Gradients follow their boxes.
    A negative `topk` sets no limit, and 0 returns the data as it is. The formats are \"corner\"
    (x1, y1, x2, y2) and \"center\" (x, y, width, height)."""

def box_non_maximum_suppression(
    data: _Symbol | None = None, overlap_thresh: float = 0.5, valid_thresh: float = 0.0,
    topk: int = -1, coord_start: int = 2, score_index: int = 1, id_index: int = -1,
    background_id: int = -1, force_suppress: bool = False,
    in_format: _t.Literal['corner', 'center'] = 'corner',
    out_format: _t.Literal['corner', 'center'] = 'corner', *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """Non-maximum suppression of (..., boxes, fields) data.

    A box has its score in field `score_index`, four coordinates from `coord_start` on, and its
    class in `id_index` unless that is negative. The candidates are the `topk` best boxes whose
    score exceeds `valid_thresh` and whose class is not `background_id`. From the best down, each
    one that is left removes those that it overlaps (intersection over union) by more than
    `overlap_thresh`: those of its own class, or with `force_suppress` of any.

    The survivors come first, best first, and the other rows are -1. Gradients follow their boxes.
    A negative `topk` sets no limit, and 0 returns the data as it is. The formats are \"corner\"
    (x1, y1, x2, y2) and \"center\" (x, y, width, height)."""

def calibrate_entropy(
    hist: _Symbol | None = None, hist_edges: _Symbol | None = None, num_quantized_bins: int = 255,
    *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The threshold at which clipping and quantizing a histogram loses the least information.

    `hist` has an odd number of bins, with 0 in the middle one, and `hist_edges` one more value.
    Each range around the middle is merged into `num_quantized_bins` levels of equal width, of which
    the last also takes the bins that are left. The outputs are the upper edge of the range with the
    least Kullback-Leibler divergence, and that divergence."""

def cond(
    pred: _t.Any, then_func: _t.Any, else_func: _t.Any, name: _t.Any = 'cond',
) -> _t.Any:
    """`then_func()` if the only element of `pred` is not zero, and else `else_func()`.

    Both give symbols of the same shapes and dtypes. Only the branch that is taken is computed."""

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

def dequantize(
    data: _Symbol | None = None, min_range: _Symbol | None = None, max_range: _Symbol | None = None,
    out_type: _t.Literal['float32'] = 'float32', *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The numbers that codes stand for: each times max(|min_range|, |max_range|), over the largest
    number of their dtype."""

def div_sqrt_dim(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = x / sqrt(the size of x's last axis)."""

def foreach(
    body: _t.Any, data: _t.Any, init_states: _t.Any, name: _t.Any = 'foreach',
) -> _t.Any:
    """Call `outputs, states = body(row, states)` for each row of `data`, from `init_states` on.

    Each of the four is a symbol or a nested list of them, and a state keeps its shape. Returns the
    outputs of all steps, stacked along a new first axis, and the last states."""

def getnnz(
    data: _Symbol | None = None, axis: int | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """How many elements a CSR matrix stores along `axis` (default: in all), as int64.

    Of any other array it counts those that are not zero."""

def gradientmultiplier(
    data: _Symbol | None = None, scalar: float = 1.0, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, is_int: _t.Any = ..., **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = x, but the gradient is multiplied by `scalar`. A negative one reverses it."""

def group_adagrad_update(
    weight: _Symbol | None = None, grad: _Symbol | None = None, history: _Symbol | None = None,
    lr: float = ..., rescale_grad: float = 1.0, clip_gradient: float = -1.0, epsilon: float = 1e-05,
    *, name: str | None = None, attr: _t.Mapping[str, str] | None = None, lazy_update: _t.Any = ...,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """weight - lr * grad / sqrt(history + epsilon), with one history for each row, after:

    grad = clip(rescale_grad * grad)
    history = history + the mean of grad**2 over the row"""

def hawkesll(
    lda: _Symbol | None = None, alpha: _Symbol | None = None, beta: _Symbol | None = None,
    state: _Symbol | None = None, lags: _Symbol | None = None, marks: _Symbol | None = None,
    valid_length: _Symbol | None = None, max_time: _Symbol | None = None, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The log likelihood of N sequences under K independent Hawkes processes, and the new `state`.

    Mark k has the intensity lda[n, k] + alpha[k] * beta[k] * s(t). The memory s starts as
    state[n, k], decays at the rate beta[k], and rises by 1 with each event of that mark. `lags`
    holds the times between events and `marks` their marks, both of shape (N, T). Sequence n has
    valid_length[n] events, and is observed until max_time[n]."""

def index_array(
    data: _Symbol | None = None, axes: _t.Sequence[int] | int | None = None, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y[i..., :] = the coordinates i..., or those along `axes`, as int64."""

def index_copy(
    old_tensor: _Symbol | None = None, index_vector: _Symbol | None = None,
    new_tensor: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """A copy of `old_tensor` with y[index_vector[i]] = new_tensor[i].

    Of several writes to one row, the last one stays."""

def interleaved_matmul_encdec_qk(
    queries: _Symbol | None = None, keys_values: _Symbol | None = None, heads: int = ..., *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y[b * heads + h, i, j] = dot(q[i, b, h], k[j, b, h]) / sqrt(size).

    `queries` is (time, batch, heads * size). `keys_values` is (time, batch, heads * 2 * size), and
    holds k and v for each head in turn."""

def interleaved_matmul_encdec_valatt(
    keys_values: _Symbol | None = None, attention: _Symbol | None = None, heads: int = ..., *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y[i, b, h] = sum over j of attention[b * heads + h, i, j] * v[j, b, h].

    `keys_values` is (time, batch, heads * 2 * size), and holds k and v for each head in turn.
    The output is (queries, batch, heads * size)."""

def interleaved_matmul_selfatt_qk(
    queries_keys_values: _Symbol | None = None, heads: int = ..., *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y[b * heads + h, i, j] = dot(q[i, b, h], k[j, b, h]) / sqrt(size).

    The input is (time, batch, heads * 3 * size), and holds q, k and v for each head in turn."""

def interleaved_matmul_selfatt_valatt(
    queries_keys_values: _Symbol | None = None, attention: _Symbol | None = None, heads: int = ...,
    *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y[i, b, h] = sum over j of attention[b * heads + h, i, j] * v[j, b, h].

    The first input is (time, batch, heads * 3 * size), and holds q, k and v for each head in turn.
    The output is (time, batch, heads * size)."""

def quadratic(
    data: _Symbol | None = None, a: float = 0.0, b: float = 0.0, c: float = 0.0, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = a * x ** 2 + b * x + c."""

def quantize(
    data: _Symbol | None = None, min_range: _Symbol | None = None, max_range: _Symbol | None = None,
    out_type: _t.Literal['int8', 'uint8'] = 'uint8', *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The nearest codes of float32 data, and the two ends of their range.

    One code stands for max(|min_range|, |max_range|) / 127, or / 255 for uint8. What lies beyond
    the codes becomes the nearest one, and NaN is an error."""

def quantize_asym(
    data: _Symbol | None = None, min_calib_range: float | None = None,
    max_calib_range: float | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The uint8 nearest to data * scale + shift, which map the ends of the range to 0 and 255.

    The range is the calibrated one, or else that of the data. Data that is uint8 stays as it is,
    and int8 is shifted by 128. `quantized_rnn` takes the three outputs."""

def quantize_v2(
    data: _Symbol | None = None, out_type: _t.Literal['auto', 'int8', 'uint8'] = 'int8',
    min_calib_range: float | None = None, max_calib_range: float | None = None, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """As `quantize`, in the calibrated range, or without one in that of the data.

    \"auto\" gives uint8 for a calibrated range without negative numbers, and else int8. Data that is
    int8 or uint8 already stays as it is."""

def quantized_act(
    data: _Symbol | None = None, min_data: _Symbol | None = None, max_data: _Symbol | None = None,
    act_type: _t.Literal['relu'] = ..., *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """ReLU on codes, which keep their dtype and range."""

def quantized_batch_norm(
    data: _Symbol | None = None, gamma: _Symbol | None = None, beta: _Symbol | None = None,
    moving_mean: _Symbol | None = None, moving_var: _Symbol | None = None,
    min_data: _Symbol | None = None, max_data: _Symbol | None = None,
    eps: float = 0.0010000000474974513, momentum: float = 0.8999999761581421,
    fix_gamma: bool = True, use_global_stats: bool = False, output_mean_var: bool = False,
    axis: int = 1, cudnn_off: bool = False, min_calib_range: float | None = None,
    max_calib_range: float | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_Hints],
) -> _Symbol:
    """`BatchNorm` of codes by the moving statistics, as int8 codes in the calibrated range, or
    without one in that of the result."""

def quantized_concat(
    *data: _Symbol | _t.Sequence[_Symbol], dim: int = 1, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, num_args: _t.Any = ..., **kwargs: _t.Any,
) -> _Symbol:
    """`concat` of `num_args` tensors of codes, which are followed by the two ends of each range.

    The result has the range that holds them all, and is uint8 if they all are, and else int8."""

def quantized_conv(
    data: _Symbol | None = None, weight: _Symbol | None = None, bias: _Symbol | None = None,
    min_data: _Symbol | None = None, max_data: _Symbol | None = None,
    min_weight: _Symbol | None = None, max_weight: _Symbol | None = None,
    min_bias: _Symbol | None = None, max_bias: _Symbol | None = None,
    kernel: _t.Sequence[int] | int = ..., stride: _t.Sequence[int] | int = (),
    dilate: _t.Sequence[int] | int = (), pad: _t.Sequence[int] | int = (), num_filter: int = ...,
    num_group: int = 1, workspace: int = 1024, no_bias: bool = False,
    cudnn_tune: _t.Literal['off', 'limited_workspace', 'fastest'] | None = None,
    cudnn_off: bool = False, layout: str | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_Hints],
) -> _Symbol:
    """`Convolution` of int8 or uint8 codes with an int8 weight and bias, as exact int32 sums.

    Their step is the product of the data's and the weight's, and the bias is rounded to that. It
    is larger only where the bias would not fit."""

def quantized_elemwise_add(
    lhs: _Symbol | None = None, rhs: _Symbol | None = None, lhs_min: _Symbol | None = None,
    lhs_max: _Symbol | None = None, rhs_min: _Symbol | None = None, rhs_max: _Symbol | None = None,
    min_calib_range: float | None = None, max_calib_range: float | None = None, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The sum of two tensors of codes, as int32 codes.

    With a calibrated range it is uint8 if both are, and else int8."""

def quantized_elemwise_mul(
    lhs: _Symbol | None = None, rhs: _Symbol | None = None, lhs_min: _Symbol | None = None,
    lhs_max: _Symbol | None = None, rhs_min: _Symbol | None = None, rhs_max: _Symbol | None = None,
    min_calib_range: float | None = None, max_calib_range: float | None = None,
    enable_float_output: bool = False, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """The product of two tensors of codes, as int32 codes, or int8 ones in a calibrated range.

    With `enable_float_output` the one output is float32."""

def quantized_embedding(
    data: _Symbol | None = None, weight: _Symbol | None = None, min_weight: _Symbol | None = None,
    max_weight: _Symbol | None = None, input_dim: int = ..., output_dim: int = ...,
    dtype: _DTypeLike = ..., sparse_grad: bool = False, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """`Embedding` in a table of int8 codes. The rows keep its range."""

def quantized_flatten(
    data: _Symbol | None = None, min_data: _Symbol | None = None, max_data: _Symbol | None = None,
    *, name: str | None = None, attr: _t.Mapping[str, str] | None = None,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """`Flatten` on codes, which keep their dtype and range."""

def quantized_fully_connected(
    data: _Symbol | None = None, weight: _Symbol | None = None, bias: _Symbol | None = None,
    min_data: _Symbol | None = None, max_data: _Symbol | None = None,
    min_weight: _Symbol | None = None, max_weight: _Symbol | None = None,
    min_bias: _Symbol | None = None, max_bias: _Symbol | None = None, num_hidden: int = ...,
    no_bias: bool = False, flatten: bool = True, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """`FullyConnected` on codes, in the way of `quantized_conv`."""

def quantized_pooling(
    data: _Symbol | None = None, min_data: _Symbol | None = None, max_data: _Symbol | None = None,
    kernel: _t.Sequence[int] | int = (), pool_type: _t.Literal['max', 'avg', 'sum', 'lp'] = 'max',
    global_pool: bool = False, cudnn_off: bool = False,
    pooling_convention: _t.Literal['valid', 'full', 'same'] = 'valid',
    stride: _t.Sequence[int] | int = (), pad: _t.Sequence[int] | int = (),
    p_value: int | None = None, count_include_pad: bool | None = None, layout: str | None = None, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_Hints],
) -> _Symbol:
    """Max or average `Pooling` on codes, which keep their dtype and range."""

def quantized_rnn(
    data: _Symbol | None = None, parameters: _Symbol | None = None, state: _Symbol | None = None,
    state_cell: _Symbol | None = None, data_scale: _Symbol | None = None,
    data_shift: _Symbol | None = None, state_size: int = ..., num_layers: int = ...,
    bidirectional: bool = False, mode: _t.Literal['gru', 'lstm', 'rnn_relu', 'rnn_tanh'] = ...,
    p: float = 0.0, state_outputs: bool = False, projection_size: int | None = None,
    lstm_state_clip_min: float | None = None, lstm_state_clip_max: float | None = None,
    lstm_state_clip_nan: bool = False, use_sequence_length: bool = False, *,
    name: str | None = None, attr: _t.Mapping[str, str] | None = None, quantized: _t.Any = ...,
    **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """An LSTM on (data - data_shift) / data_scale, for the outputs of `quantize_asym`.

    Its parameters, states and outputs are float32, and it computes in that."""

def rand_zipfian(
    true_classes: _Symbol, num_sampled: int, range_max: int,
) -> _t.Any:
    """Draws `num_sampled` classes below `range_max`, with replacement, for a sampled softmax.

    Class k has the probability log((k + 2) / (k + 1)) / log(range_max + 1). Returns the classes,
    and how often each of `true_classes` and each drawn class is expected among them."""

def requantize(
    data: _Symbol | None = None, min_range: _Symbol | None = None, max_range: _Symbol | None = None,
    out_type: _t.Literal['auto', 'int8', 'uint8'] = 'int8', min_calib_range: float | None = None,
    max_calib_range: float | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """int32 codes as 8-bit ones, in the calibrated range, or without one in that of their values.

    `out_type` is as in `quantize_v2`."""

def round_ste(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = round(x), but the gradient passes through unchanged."""

def sign_ste(
    data: _Symbol | None = None, *, name: str | None = None,
    attr: _t.Mapping[str, str] | None = None, **hints: _t.Unpack[_AllHints],
) -> _Symbol:
    """y = sign(x), but the gradient passes through unchanged."""

def while_loop(
    cond: _t.Any, func: _t.Any, loop_vars: _t.Any, max_iterations: _t.Any = None,
    name: _t.Any = 'while_loop',
) -> _t.Any:
    """Call `outputs, loop_vars = func(*loop_vars)` while `cond(*loop_vars)` holds.

    It stops after `max_iterations`. Returns the outputs of all steps, stacked along a new first
    axis of that size and with zeros for the steps that did not run, and the last variables."""

def __getattr__(name: str) -> _t.Any: ...
