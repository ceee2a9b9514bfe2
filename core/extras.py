"""Optional packages, imported when they are first needed."""

from __future__ import annotations

from importlib import import_module
from types import ModuleType

from addback.core.errors import MXNetError

_DISTRIBUTIONS = {"cv2": "opencv-python-headless"}


class MissingExtra(MXNetError, ImportError):
    """An optional package is not installed."""


def require(module: str, extra: str) -> ModuleType:
    """Import `module`, which addback's extra `extra` installs, or say how to install it."""
    top = module.partition(".")[0]
    try:
        return import_module(module)
    except ImportError as error:
        package = _DISTRIBUTIONS.get(top, top)
        raise MissingExtra(
            f"this needs the package {package} ({error}); run `pip install {package}`, "
            f'or `pip install ".[{extra}]"` in a clone of addback'
        ) from error
