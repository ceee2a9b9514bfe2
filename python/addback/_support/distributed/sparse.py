"""Sparse arrays travelling between ranks: only what they store."""

from __future__ import annotations

import numpy as np

from addback._support.distributed.job import PIECE_BYTES, Job
from addback.core.entries import Entries, union
from addback.core.types import FLOAT16, FLOAT32


def entries_of_rank(job: Job, rank: int, own: Entries) -> Entries:
    """What `rank` passes as `own`. All ranks have agreed on the shape, dtype and storage type."""
    count = job.world.bcast(len(own.keys), rank)
    if rank != job.rank:
        values = np.empty((count, *own.values.shape[1:]), own.dtype)
        own = own._replace(keys=np.empty(count, np.int64), values=values)
    for part in (own.keys, own.values):
        content = part.reshape(-1).view(np.uint8)
        for start in range(0, len(content), PIECE_BYTES):
            job.world.Bcast(content[start : start + PIECE_BYTES], rank)
    return own


def summed_entries(job: Job, own: Entries) -> Entries:
    """Every rank adds the same parts in the same order, so all get the same bits."""
    parts = [entries_of_rank(job, rank, own) for rank in range(job.size)]
    keys = union(parts)
    dtype = FLOAT32 if own.dtype == FLOAT16 else own.dtype
    total = np.zeros((len(keys), *own.values.shape[1:]), dtype)
    for part in parts:
        total[np.searchsorted(keys, part.keys)] += part.values
    return own._replace(keys=keys, values=total)
