"""`mx.io`: iterators that feed batches to a model."""

from addback.core.missing import explain_missing
from addback.io.arrays import NDArrayIter
from addback.io.image_records import ImageRecordIter
from addback.io.libsvm import LibSVMIter
from addback.io.protocol import DataBatch, DataDesc, DataIter
from addback.io.tables import CSVIter, MNISTIter
from addback.io.wrappers import PrefetchingIter, ResizeIter

__all__ = [
    "CSVIter",
    "DataBatch",
    "DataDesc",
    "DataIter",
    "ImageRecordIter",
    "LibSVMIter",
    "MNISTIter",
    "NDArrayIter",
    "PrefetchingIter",
    "ResizeIter",
]


explain_missing(globals())
