"""`mx.gluon.data.vision`: datasets of images, and their transforms."""

from addback.core.missing import explain_missing
from addback.gluon.data.vision import datasets, transforms
from addback.gluon.data.vision.datasets import (
    CIFAR10,
    CIFAR100,
    MNIST,
    FashionMNIST,
    ImageFolderDataset,
    ImageRecordDataset,
)

__all__ = [
    "CIFAR10",
    "CIFAR100",
    "MNIST",
    "FashionMNIST",
    "ImageFolderDataset",
    "ImageRecordDataset",
    "datasets",
    "transforms",
]

explain_missing(globals())
