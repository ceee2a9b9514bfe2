"""Images, boxes and regions."""

from addback.ops.definitions.vision import (
    boxes,
    correlation,
    image,
    image_colour,
    image_geometry,
    multibox,
    proposal,
    regions,
    resize,
    sampled_regions,
    warping,
)
