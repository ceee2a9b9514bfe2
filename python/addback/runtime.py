"""`mx.runtime`: which of MXNet's optional features addback has here."""

from __future__ import annotations

import sys
from collections import OrderedDict
from importlib.util import find_spec
from pathlib import Path
from typing import ClassVar, NamedTuple

from addback.core.errors import BadValue
from addback.core.missing import explain_missing

__all__ = ["Feature", "Features", "feature_list"]

_PRESENT = "OPENMP MKLDNN LAPACK PROFILER INT64_TENSOR_SIZE"
_ABSENT = (
    "CUDA CUDNN NCCL CUDA_RTC TENSORRT SSE JEMALLOC BLAS_OPEN BLAS_ATLAS BLAS_MKL BLAS_APPLE "
    "CAFFE CXX14 SIGNAL_HANDLER DEBUG TVM_OP"
)
_PACKAGES = {"OPENCV": "cv2", "DIST_KVSTORE": "mpi4py"}
# Kernels are chosen at run time, so these are the processor's flags, as Linux names them.
_FLAGS = {
    "CPU_SSE": "sse",
    "CPU_SSE2": "sse2",
    "CPU_SSE3": "pni",
    "CPU_SSE4_1": "sse4_1",
    "CPU_SSE4_2": "sse4_2",
    "CPU_SSE4A": "sse4a",
    "CPU_AVX": "avx",
    "CPU_AVX2": "avx2",
    "F16C": "f16c",
}


class Feature(NamedTuple):
    name: str
    enabled: bool

    def __repr__(self) -> str:
        return f"{'✔' if self.enabled else '✖'} {self.name}"


def feature_list() -> list[Feature]:
    flags = Path("/proc/cpuinfo").read_text().split() if sys.platform == "linux" else []
    return [
        *(Feature(name, True) for name in _PRESENT.split()),
        *(Feature(name, find_spec(package) is not None) for name, package in _PACKAGES.items()),
        *(Feature(name, flag in flags) for name, flag in _FLAGS.items()),
        *(Feature(name, False) for name in _ABSENT.split()),
    ]


class Features(OrderedDict[str, Feature]):
    """Every `Feature`, by name. There is one instance."""

    instance: ClassVar[Features | None] = None

    def __new__(cls) -> Features:
        if cls.instance is None:
            cls.instance = super().__new__(cls)
        return cls.instance

    def __init__(self) -> None:
        super().__init__((feature.name, feature) for feature in feature_list())

    def __repr__(self) -> str:
        return repr(list(self.values()))

    def is_enabled(self, feature_name: str) -> bool:
        if (feature := self.get(feature_name.upper())) is None:
            raise BadValue(f"unknown feature {feature_name!r}; there are: {', '.join(self)}")
        return feature.enabled


explain_missing(globals())
