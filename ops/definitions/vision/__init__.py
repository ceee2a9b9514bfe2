"""Images, boxes and regions."""

from addback.ops.definitions.vision import (
    boxes,
    image,
    multibox,
    proposal,
    regions,
    resize,
    warping,
)
