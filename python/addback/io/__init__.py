"""`mx.io`: iterators that feed batches to a model."""

from addback.core.missing import explain_missing
from addback.io.arrays import NDArrayIter
from addback.io.detection_records import ImageDetRecordIter
from addback.io.image_records import ImageRecordInt8Iter, ImageRecordIter, ImageRecordUInt8Iter
from addback.io.libsvm import LibSVMIter
from addback.io.protocol import DataBatch, DataDesc, DataIter
from addback.io.protocol import FileIter as MXDataIter
from addback.io.tables import CSVIter, MNISTIter
from addback.io.utils import _getdata_by_idx as _getdata_by_idx
from addback.io.utils import _has_instance as _has_instance
from addback.io.utils import _init_data as _init_data
from addback.io.wrappers import PrefetchingIter, ResizeIter

__all__ = [
    "CSVIter",
    "DataBatch",
    "DataDesc",
    "DataIter",
    "ImageDetRecordIter",
    "ImageRecordInt8Iter",
    "ImageRecordIter",
    "ImageRecordIter_v1",
    "ImageRecordUInt8Iter",
    "ImageRecordUInt8Iter_v1",
    "LibSVMIter",
    "MNISTIter",
    "MXDataIter",
    "NDArrayIter",
    "PrefetchingIter",
    "ResizeIter",
]

ImageRecordIter_v1, ImageRecordUInt8Iter_v1 = ImageRecordIter, ImageRecordUInt8Iter

explain_missing(globals())
