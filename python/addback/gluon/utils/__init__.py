"""`mx.gluon.utils`: splitting batches, clipping gradients and fetching files."""

from addback.core.missing import explain_missing
from addback.gluon.parameter.shapes import shape_is_known
from addback.gluon.utils.arrays import clip_global_norm, split_and_load, split_data
from addback.gluon.utils.hooks import HookHandle
from addback.gluon.utils.text import _brief_print_list, _indent

__all__ = [
    "HookHandle",
    "_brief_print_list",
    "_indent",
    "clip_global_norm",
    "shape_is_known",
    "split_and_load",
    "split_data",
]

explain_missing(globals())
