"""Rows that are programs, where the others are graphs. They import in every engine's Python."""

from __future__ import annotations

from functools import partial

from tools.benchmark.job import Program
from tools.benchmark.programs import gluon, images, small_calls, sparse, tables

PROGRAMS = {
    "imperative-small": Program(small_calls.on_mx, small_calls.on_torch),
    **{
        f"train-recommender-{millions}m": Program(
            partial(sparse.recommender_on_mx, millions * 10**6),
            partial(sparse.recommender_on_torch, millions * 10**6),
        )
        for millions in (1, 10)
    },
    "gluon-infer-resnet18-hybrid": Program(partial(gluon.inference_on_mx, "resnet18", True)),
    "gluon-infer-resnet18-eager": Program(partial(gluon.inference_on_mx, "resnet18", False)),
    "gluon-train-resnet18-hybrid": Program(partial(gluon.training_on_mx, "resnet18", 16, True)),
    "gluon-train-resnet18-eager": Program(partial(gluon.training_on_mx, "resnet18", 16, False)),
    "gluon-train-mlp-eager": Program(partial(gluon.training_on_mx, "mlp", 32, False)),
    "imresize": Program(images.resize_on_mx),
    "ImageRecordIter": Program(images.records_on_mx, write_files=images.write_records),
    "gluon-load-images": Program(partial(images.loader_on_mx, 0)),
    "gluon-load-images-workers": Program(partial(images.loader_on_mx, 2)),
    "train-linear-csr": Program(sparse.linear_on_mx),
    **{
        f"CSVIter-{name}": Program(
            partial(tables.on_mx, width), write_files=partial(tables.write_table, width)
        )
        for name, width in (("narrow", 4), ("wide", 1000))
    },
}
