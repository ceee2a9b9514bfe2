"""Resizing, regions, boxes and moved samples."""

import math

import numpy as np
from hypothesis import strategies as st

from ...ops.cases import Case, Input
from .drawing import (
    EXACT,
    ROUNDED,
    Drawn,
    each,
    family,
    flags,
    one_of,
    sizes,
    widths,
    with_parameters,
)

FAR = [sign * x for x in (2.0**31, 2.0**63, 3e38, np.inf) for sign in (1, -1)]  # for any index


def _generator(draw):
    return np.random.default_rng(draw(st.integers(0, 99)))


@family
def resampling(draw):
    shape = (draw(st.integers(1, 3)), draw(widths), *each(draw, 2, 1, 9))
    if draw(st.integers(0, 2)) == 2:
        attrs = {"scale": draw(st.integers(1, 7)), "sample_type": "nearest", "num_args": 1}
        return Drawn(Case("UpSampling", [shape], attrs), EXACT)
    height, width = each(draw, 2, 1, 20)
    attrs = {"height": height, "width": width, "align_corners": draw(flags)}
    terms = math.ceil(height / shape[2]) * math.ceil(width / shape[3])
    return Drawn(Case("_contrib_BilinearResize2D", [shape], attrs), ROUNDED, terms)


@family
def adaptive_pooling(draw):
    shape = (draw(st.integers(1, 3)), draw(widths | st.just(300)), *each(draw, 2, 1, 12))
    attrs = {"output_size": one_of(draw, (1,), each(draw, 2, 1, 14))}
    return Drawn(Case("_contrib_AdaptiveAvgPooling2D", [shape], attrs), ROUNDED)


@family
def roi_align(draw):
    """With these bins and samples, no point is rounded to the other side of the image's edge."""
    shape = (draw(st.integers(1, 3)), draw(widths), *each(draw, 2, 1, 12))
    rng, count = _generator(draw), draw(widths)
    corners, sides = rng.integers(-6, 24, (count, 2)) / 2, rng.choice([0, 1, 4, 16], (count, 2))
    rois = np.column_stack([rng.integers(-1, shape[0], count), corners, corners + sides])
    attrs = {"pooled_size": (one_of(draw, 1, 2, 4), one_of(draw, 1, 2, 8)), "aligned": draw(flags)}
    attrs |= {"spatial_scale": one_of(draw, 1, 0.5), "sample_ratio": one_of(draw, -1, 1, 2)}
    return Drawn(Case("_contrib_ROIAlign", [shape, Input(rois.shape, values=rois)], attrs), ROUNDED)


@family
def boxes(draw):
    images, count = draw(sizes), draw(widths | st.integers(200, 1500))
    formats = [one_of(draw, "corner", "center") for _ in range(2)]
    data = Input((images, count, draw(st.integers(6, 8))), -1, one_of(draw, 3, 20))
    attrs = {"overlap_thresh": one_of(draw, 0, 0.25, 0.5), "topk": one_of(draw, -1, 1, 50, 400)}
    attrs |= {"id_index": one_of(draw, -1, 0), "background_id": one_of(draw, -1, 0)}
    attrs |= {"force_suppress": draw(flags), "in_format": formats[0], "out_format": formats[1]}
    decoding = {"std0": 0.5, "std3": 0.25, "clip": one_of(draw, -1, 0.5), "format": formats[0]}
    cases = [
        Drawn(Case("_contrib_box_nms", [data], attrs), EXACT),
        Drawn(Case("_contrib_box_decode", [(images, count, 4), (1, count, 4)], decoding), ROUNDED),
    ]
    return one_of(draw, *cases)


@family
def deformable_convolution(draw):
    name = one_of(draw, "DeformableConvolution", "ModulatedDeformableConvolution")
    groups, moving = each(draw, 2, 1, 3)
    unit = math.lcm(groups, moving)
    attrs = {"kernel": each(draw, 2, 1, 3), "stride": each(draw, 2, 1, 3)}
    attrs |= {"dilate": each(draw, 2, 1, 2), "pad": each(draw, 2, 0, 3), "no_bias": draw(flags)}
    attrs |= {"num_group": groups, "num_deformable_group": moving}
    attrs |= {"num_filter": groups * math.ceil(draw(widths) / groups)}
    axes = zip(attrs["kernel"], attrs["dilate"], attrs["pad"], each(draw, 2, 0, 12))
    spatial = [max((k - 1) * d + 1 - 2 * p, 1) + room for k, d, p, room in axes]
    data = (draw(st.integers(1, 3)), unit * math.ceil(draw(widths) / unit), *spatial)
    case = with_parameters(f"_contrib_{name}", data, attrs)
    rng, shape, reach = _generator(draw), case.inputs[1].shape, one_of(draw, 8, 2, 60)
    offsets = rng.integers(-reach, reach + 1, shape) / 4
    is_far = rng.random(shape) < one_of(draw, 0, 0.1)
    case.inputs[1] = Input(shape, values=np.where(is_far, rng.choice(FAR, shape), offsets))
    return Drawn(case, EXACT)


@family
def correlation(draw):
    kernel, reach, pad = one_of(draw, 1, 3), draw(st.integers(0, 3)), draw(st.integers(0, 5))
    attrs = {"kernel_size": kernel, "max_displacement": reach, "pad_size": pad}
    attrs |= dict(zip(("stride1", "stride2"), each(draw, 2, 1, 3)), is_multiply=draw(flags))
    least = max(2 * (reach - pad) + kernel, 1)
    shape = (draw(st.integers(1, 3)), draw(widths), *each(draw, 2, least, least + 8))
    return Drawn(Case("Correlation", [shape, shape], attrs), ROUNDED)


@family
def turned_regions(draw):
    """The centres are off the grid, so that no point is on the image's edge."""
    shape = (draw(st.integers(1, 3)), draw(widths), *each(draw, 2, 1, 12))
    rng, count, bins = _generator(draw), draw(st.integers(1, 12)), each(draw, 2, 1, 5)
    centres, sides = rng.uniform(-3, 15, (count, 2)), rng.integers(2, 7, (count, 2)) * bins[::-1]
    angles = rng.choice([0, 90, -180, 30, -77.5, 1000], count)
    rois = np.column_stack([rng.integers(-1, shape[0], count), centres, sides, angles])
    attrs = {"pooled_size": bins, "spatial_scale": one_of(draw, 0.5, 1)}
    attrs |= {"sampling_ratio": one_of(draw, -1, 1, 2, 3)}
    case = Case("_contrib_RROIAlign", [shape, Input(rois.shape, values=rois)], attrs)
    return Drawn(case, ROUNDED)


@family
def moved_regions(draw):
    """No point is rounded across a pixel's edge: it is moved off the grid, or else is exact."""
    moves, (classes, groups) = one_of(draw, True, True, False), each(draw, 2, 1, 3)
    bins, samples = each(draw, 2, 1, 5) if moves else (one_of(draw, 4, 2, 1) for _ in range(2))
    outputs, parts = classes * draw(sizes), draw(st.integers(0, 4))
    shape = (draw(st.integers(1, 3)), outputs * groups**2, *each(draw, 2, 1, 12))
    rng, count = _generator(draw), draw(st.integers(1, 12))
    corners, sides = rng.integers(-6, 20, (count, 2)) / 2, rng.integers(-2, 12, (count, 2))
    rois = np.column_stack([rng.integers(-1, shape[0], count), corners, corners + sides])
    trans = Input((count + draw(flags), 2 * classes, parts or bins, parts or bins), -0.4, 0.4)
    attrs = {"output_dim": outputs, "group_size": groups, "pooled_size": bins, "part_size": parts}
    attrs |= {"spatial_scale": one_of(draw, 1, 0.5), "sample_per_part": samples}
    attrs |= {"no_trans": not moves, "trans_std": one_of(draw, 0.25, 1)}
    inputs = [shape, Input(rois.shape, values=rois), *[trans] * moves]
    return Drawn(Case("_contrib_DeformablePSROIPooling", inputs, attrs), ROUNDED)


@family
def grouped_regions(draw):
    """With these bins and scales, no border is rounded to another pixel."""
    outputs, groups = draw(sizes), draw(st.integers(1, 3))
    shape = (draw(st.integers(1, 3)), outputs * groups**2, *each(draw, 2, 1, 12))
    rng, count = _generator(draw), draw(st.integers(1, 12))
    corners, sides = rng.integers(-6, 20, (count, 2)), rng.integers(0, 12, (count, 2))
    rois = np.column_stack([rng.integers(-1, shape[0], count), corners, corners + sides])
    attrs = {"output_dim": outputs, "group_size": groups, "pooled_size": one_of(draw, 4, 2, 1)}
    attrs["spatial_scale"] = one_of(draw, 1, 0.5)
    case = Case("_contrib_PSROIPooling", [shape, Input(rois.shape, values=rois)], attrs)
    return Drawn(case, ROUNDED)
