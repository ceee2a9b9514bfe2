"""`mx.mod`: training and prediction with a symbol, its parameters and an optimizer."""

from addback.core.missing import explain_missing
from addback.module.base_module import BaseModule
from addback.module.bucketing_module import BucketingModule
from addback.module.module import Module

__all__ = ["BaseModule", "BucketingModule", "Module"]


explain_missing(globals())
