"""The methods that arrays and symbols of NumPy mode share."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn

from addback.numpy.functions import FAMILIES
from addback.ops.python_operators import FLUENT_METHODS

FUNCTIONS: dict[str, Any] = {name: getattr(x, name) for x in FAMILIES for name in x.__all__}

# `x.NAME(...)` means `np.NAME(x, ...)`.
_FLUENT = """
    all any argmax argmin argsort clip cumsum diagonal dot max mean min nonzero prod ravel repeat
    round sort squeeze std sum swapaxes take trace var
""".split()  # noqa: SIM905

# Python's name of each operator, and NumPy's.
OPERATORS = {"add": "add", "sub": "subtract", "mul": "multiply", "truediv": "true_divide"}
OPERATORS |= {"mod": "mod", "pow": "power", "floordiv": "floor_divide"}
OPERATORS |= {"and": "bitwise_and", "or": "bitwise_or", "xor": "bitwise_xor"}
COMPARISONS = {"eq": "equal", "ne": "not_equal", "gt": "greater", "ge": "greater_equal"}
COMPARISONS |= {"lt": "less", "le": "less_equal"}


class Methods:
    """It comes before `NDArray` or `Symbol` among the bases, and hides their other methods."""

    _is_numpy = True

    def transpose(self, *axes: Any) -> Any:
        """A copy with its axes in this order, given as one tuple or one by one, or reversed."""
        order = axes[0] if len(axes) == 1 and not isinstance(axes[0], int) else axes or None
        return FUNCTIONS["transpose"](self, order)

    @property
    def T(self) -> Any:
        return self.transpose()

    def flatten(self, order: str = "C") -> Any:
        """A copy with one axis."""
        return FUNCTIONS["reshape"](self, -1, order)

    def __neg__(self) -> Any:
        return FUNCTIONS["negative"](self)

    def __abs__(self) -> Any:
        return FUNCTIONS["absolute"](self)

    def __invert__(self) -> Any:
        return FUNCTIONS["invert"](self)

    def __round__(self, ndigits: int = 0) -> Any:
        return FUNCTIONS["around"](self, ndigits)

    def __ceil__(self) -> Any:
        return FUNCTIONS["ceil"](self)

    def __floor__(self) -> Any:
        return FUNCTIONS["floor"](self)

    def __trunc__(self) -> Any:
        return FUNCTIONS["trunc"](self)

    def __matmul__(self, other: Any) -> Any:
        return FUNCTIONS["matmul"](self, other)

    def __rmatmul__(self, other: Any) -> Any:
        return FUNCTIONS["matmul"](other, self)

    if TYPE_CHECKING:  # stands for the methods added below

        def __getattr__(self, name: str) -> Callable[..., Any]: ...


def _absent(name: str) -> property:
    def refuse(self: Any) -> NoReturn:
        raise AttributeError(f"{name} is no method in NumPy mode; use mx.np or as_nd_ndarray()")

    return property(refuse)


def _bitwise(name: str, in_place: bool) -> Callable[[Any, Any], Any]:
    return lambda self, other: FUNCTIONS[name](self, other, out=self if in_place else None)


for _name in ("and", "or", "xor"):
    for _form in ("", "r", "i"):
        setattr(Methods, f"__{_form}{_name}__", _bitwise(f"bitwise_{_name}", _form == "i"))
for _name in [*FLUENT_METHODS, "split_v2", "tostype"]:
    if _name not in vars(Methods):
        setattr(Methods, _name, _absent(_name))
for _name in FUNCTIONS.keys() & _FLUENT:
    setattr(Methods, _name, FUNCTIONS[_name])
