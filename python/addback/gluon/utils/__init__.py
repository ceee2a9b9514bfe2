"""`mx.gluon.utils`: splitting batches, clipping gradients and fetching files."""

from addback.core.missing import explain_missing
from addback.gluon.parameter.shapes import shape_is_known
from addback.gluon.utils.arrays import clip_global_norm, split_and_load, split_data
from addback.gluon.utils.downloads import (
    _get_repo_file_url,
    _get_repo_url,
    check_sha1,
    download,
    replace_file,
)
from addback.gluon.utils.hooks import HookHandle
from addback.gluon.utils.text import _brief_print_list, _indent

__all__ = [
    "HookHandle",
    "_brief_print_list",
    "_get_repo_file_url",
    "_get_repo_url",
    "_indent",
    "check_sha1",
    "clip_global_norm",
    "download",
    "replace_file",
    "shape_is_known",
    "split_and_load",
    "split_data",
]

explain_missing(globals())
