"""`mx.io`: iterators that feed batches to a model."""

from addback.io.arrays import NDArrayIter
from addback.io.protocol import DataBatch, DataDesc, DataIter

__all__ = ["DataBatch", "DataDesc", "DataIter", "NDArrayIter"]
