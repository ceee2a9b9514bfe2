"""`mx.npx.image`: the operators of `mx.nd.image`, and all that `mx.image` has."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from addback.numpy_extension.layers import renamed
from addback.ops.functions.namespaces import operator_names

__all__ = operator_names("_image_")

globals().update({name: renamed(name, f"_image_{name}") for name in __all__})


def __getattr__(name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    return getattr(import_module("addback.image"), name)
