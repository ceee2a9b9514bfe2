"""`mx.gluon.contrib.data`: a sampler and datasets for language models."""

from addback.core.missing import explain_missing
from addback.gluon.contrib.data import sampler, text
from addback.gluon.contrib.data.sampler import IntervalSampler

__all__ = ["IntervalSampler", "sampler", "text"]

explain_missing(globals())
