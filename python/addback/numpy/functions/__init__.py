"""The functions of `mx.np`, by family. Each serves `mx.sym.np` too."""

from addback.numpy.functions import creation, elementwise, reductions, reshaping

FAMILIES = [creation, elementwise, reductions, reshaping]
