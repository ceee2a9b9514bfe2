"""`mx.gluon.data`: datasets, the order of their samples, and loading them in batches."""

from addback.core.missing import explain_missing
from addback.gluon.data import dataloader, dataset, sampler, vision
from addback.gluon.data.dataloader import DataLoader
from addback.gluon.data.dataset import ArrayDataset, Dataset, RecordFileDataset, SimpleDataset
from addback.gluon.data.sampler import (
    BatchSampler,
    FilterSampler,
    RandomSampler,
    Sampler,
    SequentialSampler,
)

__all__ = [
    "ArrayDataset",
    "BatchSampler",
    "DataLoader",
    "Dataset",
    "FilterSampler",
    "RandomSampler",
    "RecordFileDataset",
    "Sampler",
    "SequentialSampler",
    "SimpleDataset",
    "dataloader",
    "dataset",
    "sampler",
    "vision",
]

explain_missing(globals())
