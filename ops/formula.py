"""`Term`: an elementwise function, written over the primitives of ops/native/src/primitives.h.

An operator may define `formula` beside its `reference`, and `backward_formula` beside `backward`.
They give it a native kernel, and let the executor join it with its neighbours. Their parameters are
named after the arrays that they read, or are `inputs` or `shapes`, as in ops/gradient.py. They
return the term of each result, or None if there is none for these attributes.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

from addback.core.types import Shape
from addback.ops.gradient import Backward, parameter_names
from addback.ops.operator import Op

Operand: TypeAlias = "Term | float"


class Term:
    """A primitive with its operands, or a leaf: an "input", a run-time "scalar" or a "constant".

    `number` is the position of the input or the scalar, or the constant's value.
    """

    __slots__ = ("number", "operands", "primitive")

    def __init__(self, primitive: str, *operands: Operand, number: float = 0) -> None:
        self.primitive, self.number = primitive, number
        self.operands = tuple(map(as_term, operands))

    def __add__(self, other: Operand) -> Term:
        return Term("add", self, other)

    def __sub__(self, other: Operand) -> Term:
        return Term("subtract", self, other)

    def __rsub__(self, other: Operand) -> Term:
        return Term("subtract", other, self)

    def __mul__(self, other: Operand) -> Term:
        return Term("multiply", self, other)

    def __truediv__(self, other: Operand) -> Term:
        return Term("divide", self, other)

    def __rtruediv__(self, other: Operand) -> Term:
        return Term("divide", other, self)

    def __neg__(self) -> Term:
        return Term("negative", self)

    def __abs__(self) -> Term:
        return Term("abs", self)

    # A comparison gives 1 or 0.
    def __lt__(self, other: Operand) -> Term:
        return Term("less", self, other)

    def __le__(self, other: Operand) -> Term:
        return Term("less_equal", self, other)

    def __gt__(self, other: Operand) -> Term:
        return Term("less", other, self)

    def __ge__(self, other: Operand) -> Term:
        return Term("less_equal", other, self)

    __radd__, __rmul__ = __add__, __mul__

    def in_order(self) -> list[Term]:
        """Every term that this one is made of, once, after its operands. The last is itself."""
        found: dict[Term, None] = {}
        stack = [self]
        while stack:
            missing = [operand for operand in stack[-1].operands if operand not in found]
            if missing:
                stack += missing
            else:
                found[stack.pop()] = None
        return list(found)


def as_term(value: Operand) -> Term:
    return value if isinstance(value, Term) else Term("constant", number=value)


def inputs(count: int) -> list[Term]:
    return [Term("input", number=position) for position in range(count)]


def _primitive(name: str) -> Callable[..., Term]:
    return partial(Term, name)


# These pass NaN on. `clamp` takes x, low and high, of which only x may be NaN.
maximum, minimum, clamp, power = map(_primitive, ("maximum", "minimum", "clamp", "power"))
exp, expm1, log, log1p, sqrt = map(_primitive, ("exp", "expm1", "log", "log1p", "sqrt"))
sigmoid, tanh, softrelu, erf = map(_primitive, ("sigmoid", "tanh", "softrelu", "erf"))
gelu, gelu_slope, floor = map(_primitive, ("gelu", "gelu_slope", "floor"))
equal = _primitive("equal")
select = _primitive("select")  # operand 1 where operand 0 is not 0, and else operand 2


def square(x: Term) -> Term:
    return x * x


def sign(x: Term) -> Term:
    return select(x > 0, 1, select(x < 0, -1, abs(x)))


def nonzero(x: Operand) -> Term:
    return 1 - equal(x, 0)


def terms_of(op: Op, given: Sequence[Term], shapes: Sequence[Shape]) -> list[Term] | None:
    """The term of each result, from those of the inputs, which have these shapes."""
    owner, method = (
        (op.forward, f"{op.method}_formula") if isinstance(op, Backward) else (op, "formula")
    )
    if not getattr(owner, method, None):
        return None
    known: dict[str, Any] = dict(zip(op.input_names(), given))
    known |= {
        "inputs": list(given),
        "shapes": op.shapes if isinstance(op, Backward) else tuple(shapes),
    }
    found: Term | list[Term] | None = getattr(owner, method)(
        *(known[name] for name in parameter_names(owner, method))
    )
    return [found] if isinstance(found, Term) else found


# Members for an operator that has no formula, unlike the others of its base class.
ABSENT: dict[str, Any] = {"formula": None, "backward_formula": None}
