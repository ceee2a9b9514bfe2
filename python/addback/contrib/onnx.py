"""`mx.contrib.onnx`: the older home of `mx.onnx.export_model`. Importing from ONNX is refused."""

from __future__ import annotations

from typing import Any, NoReturn

from addback.core.errors import MXNetError
from addback.core.missing import ADVICE, explain_missing
from addback.onnx import export_model

__all__ = ["export_model", "get_model_metadata", "import_model", "import_to_gluon"]


def _refuse(name: str) -> NoReturn:
    raise MXNetError(f"{name}: addback writes ONNX files, but does not read them; {ADVICE}")


def import_model(model_file: Any) -> NoReturn:
    _refuse("import_model")


def import_to_gluon(model_file: Any, ctx: Any = None) -> NoReturn:
    _refuse("import_to_gluon")


def get_model_metadata(model_file: Any) -> NoReturn:
    _refuse("get_model_metadata")


explain_missing(globals())
