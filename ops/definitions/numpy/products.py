"""`dot`, `matmul`, `tensordot` and `einsum`. Each labels the axes for one contraction."""

from __future__ import annotations

import re
from typing import Any

from addback.core.errors import BadValue
from addback.core.types import Shape
from addback.ops.definitions.numpy.contraction import Labels, Term, contracted
from addback.ops.definitions.numpy.promotion import Promoting
from addback.ops.definitions.shared.axes import normalize_axes
from addback.ops.gradient import Namespace
from addback.ops.registry import register


def _check_summed(a: Shape, b: Shape, left: Shape, right: Shape) -> None:
    """`left` and `right` are the sizes that are summed over, which never broadcast."""
    if left != right:
        raise BadValue(f"shapes {a} and {b} differ on the summed axes: {left} != {right}")


def _tensordot(F: Namespace[Any], a: Any, b: Any, a_axes: Shape, b_axes: Shape) -> Any:
    a_axes, b_axes = normalize_axes(a_axes, a.shape), normalize_axes(b_axes, b.shape)
    sizes = tuple(a.shape[i] for i in a_axes), tuple(b.shape[i] for i in b_axes)
    _check_summed(a.shape, b.shape, *sizes)
    partners, left = dict(zip(b_axes, a_axes)), range(len(a.shape))
    right = [partners.get(i, len(left) + i) for i in range(len(b.shape))]
    output = [x for x in (*left, *right) if x not in a_axes]
    return contracted(F, [Term(a, left), Term(b, right)], output)


class _OfTwo(Promoting):
    inputs = ("a", "b")


@register("_np_dot")
class Dot(_OfTwo):
    """`np.dot`."""

    def expand(self, F: Namespace[Any], a: Any, b: Any) -> Any:
        if not (a.shape and b.shape):
            return _tensordot(F, a, b, (), ())
        return _tensordot(F, a, b, (-1,), (max(len(b.shape) - 2, 0),))


@register("_npi_tensordot")
class Tensordot(_OfTwo):
    """`np.tensordot` with the axes of each operand. A scalar only multiplies, as in `np.inner`."""

    a_axes_summed: tuple[int, ...]
    b_axes_summed: tuple[int, ...]

    def expand(self, F: Namespace[Any], a: Any, b: Any) -> Any:
        if not (a.shape and b.shape):
            return _tensordot(F, a, b, (), ())
        return _tensordot(F, a, b, self.a_axes_summed, self.b_axes_summed)


@register("_npi_tensordot_int_axes")
class TensordotByCount(_OfTwo):
    """`np.tensordot` over the last `axes` axes of a and the first of b."""

    axes: int

    def expand(self, F: Namespace[Any], a: Any, b: Any) -> Any:
        if not 0 <= self.axes <= min(len(a.shape), len(b.shape)):
            raise BadValue(f"cannot sum over {self.axes} axes of shapes {a.shape} and {b.shape}")
        return _tensordot(F, a, b, tuple(range(-self.axes, 0)), tuple(range(self.axes)))


@register("_npi_matmul")
class Matmul(_OfTwo):
    """`np.matmul`."""

    def expand(self, F: Namespace[Any], a: Any, b: Any) -> Any:
        if not (a.shape and b.shape):
            raise BadValue(f"shapes are {a.shape} and {b.shape}, but a scalar is no matrix; use *")
        _check_summed(a.shape, b.shape, a.shape[-1:], b.shape[-2:][:1])
        rows, columns = ["row"] * (len(a.shape) > 1), ["column"] * (len(b.shape) > 1)
        left = Term(a, [*range(2 - len(a.shape), 0), *rows, "inner"])
        right = Term(b, [*range(2 - len(b.shape), 0), "inner", *columns])
        stack = range(2 - max(len(a.shape), len(b.shape)), 0)
        return contracted(F, [left, right], [*stack, *rows, *columns])


def _labels(subscript: str, unnamed: int) -> Labels:
    """The axes under an ellipsis are numbered from the right, which is how they broadcast."""
    before, dots, after = subscript.partition("...")
    return [*before, *range(-unnamed if dots else 0, 0), *after]


def _letters(subscript: str) -> str:
    return subscript.replace("...", "")


@register("_npi_einsum")
class Einsum(Promoting):
    """`np.einsum`. It always chooses the order of the products, whatever `optimize` says."""

    variadic = "num_args"

    num_args: int
    subscripts: str = ""
    optimize: int = 0

    def _parsed(self) -> tuple[list[str], str]:
        given, arrow, output = self.subscripts.replace(" ", "").partition("->")
        if not arrow:
            output = "..." + "".join(sorted(x for x in given if x.isalpha() and given.count(x) < 2))
        return given.split(","), output

    def validate(self) -> None:
        (operands, output), text = self._parsed(), f"subscripts {self.subscripts!r}"
        for subscript in (*operands, output):
            if not re.fullmatch(r"[a-zA-Z]*(\.\.\.[a-zA-Z]*)?", subscript):
                raise BadValue(f"{text} have {subscript!r}, expected letters and at most one '...'")
        if len(operands) != self.num_args:
            raise BadValue(f"{text} are for {len(operands)} operands, got {self.num_args}")
        for letter in _letters(output):
            if output.count(letter) > 1 or letter not in "".join(operands):
                raise BadValue(f"{text} have {letter!r} twice in the output, or in no operand")

    def expand(self, F: Namespace[Any], *arrays: Any) -> Any:
        (operands, output), terms, most = self._parsed(), [], 0
        for array, subscript in zip(arrays, operands):
            unnamed = len(array.shape) - len(_letters(subscript))
            labels = _labels(subscript, unnamed)
            sized = set(zip(labels, array.shape))
            if len(labels) != len(array.shape) or len(sized) != len(set(labels)):
                raise BadValue(f"subscripts {subscript!r} do not fit shape {array.shape}")
            terms.append(Term(array, labels))
            most = max(most, unnamed)
        if most and "..." not in output:
            raise BadValue(f"the output of {self.subscripts!r} needs '...' for the unnamed axes")
        return contracted(F, terms, _labels(output, most))
