"""Elementwise functions of one operand."""

from __future__ import annotations

from typing import Any, ClassVar

from addback.core.types import DType
from addback.ops.composite import Composite, cast
from addback.ops.definitions.numpy.promotion import floating
from addback.ops.definitions.shared.templates import define
from addback.ops.gradient import Namespace

# They give float32 for integers.
_OF_FLOATS = """
    arccos arccosh arcsin arcsinh arctan arctanh cbrt cos cosh degrees exp expm1 log log10 log1p
    log2 radians sin sinh sqrt tan tanh
""".split()  # noqa: SIM905
_OF_ANY = {"absolute": "abs"} | {
    x: x for x in ("ceil", "fix", "floor", "negative", "sign", "square", "trunc")
}


class _Renamed(Composite):
    inputs = ("x",)
    same_shape = True
    operator: ClassVar[str]

    def expand(self, F: Namespace[Any], x: Any) -> Any:
        return getattr(F, self.operator)(x)


class _OfFloats(_Renamed):
    def infer_dtype(self, x: DType) -> DType:
        return floating(x)

    def expand(self, F: Namespace[Any], x: Any) -> Any:
        return super().expand(F, cast(F, x, floating(x.dtype)))


for _name in _OF_FLOATS:
    define([f"_npi_{_name}"], f"`np.{_name}`.", _OfFloats, operator=_name)
for _name, _operator in _OF_ANY.items():
    define([f"_npi_{_name}"], f"`np.{_name}`.", _Renamed, operator=_operator)
define(["_np_copy"], "`np.copy`.", _Renamed, operator="_copy", inputs=("a",))
define(["_npx_relu"], "`npx.relu`.", _Renamed, operator="relu", inputs=("data",))
define(["_npx_sigmoid"], "`npx.sigmoid`.", _OfFloats, operator="sigmoid", inputs=("data",))
