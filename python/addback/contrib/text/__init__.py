"""`mx.contrib.text`: counting tokens, numbering them, and their vectors."""

from addback.contrib.text import embedding, utils, vocab
from addback.core.missing import explain_missing

__all__ = ["embedding", "utils", "vocab"]

explain_missing(globals())
