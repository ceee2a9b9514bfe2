"""`mx.mod`: training and prediction with a symbol, its parameters and an optimizer."""

from addback.core.missing import explain_missing
from addback.module.base_module import BaseModule
from addback.module.bucketing_module import BucketingModule
from addback.module.module import Module
from addback.module.python_module import PythonLossModule, PythonModule
from addback.module.sequential_module import SequentialModule

__all__ = [
    "BaseModule",
    "BucketingModule",
    "Module",
    "PythonLossModule",
    "PythonModule",
    "SequentialModule",
]


explain_missing(globals())
