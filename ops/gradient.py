"""Applying an operator's gradient rule, for graphs and for autograd alike.

An operator defines one of:

- `gradient(self, F, ...)`, which builds gradients from other operators (`F.elemwise_mul(a, b)`);
- `backward(self, ...)`, which computes them in NumPy and becomes an operator of its own, so that
  faster kernels can be registered for it. `backward_parts` splits it into several methods.

A rule's parameter names say what it reads, and only that is kept for it:

    grad, grads      the gradient of output 0; of every visible output
    an input's name  that input, or None if these attributes leave it out
    an output's name that output or hidden output ("output" by default)
    inputs, results  every input; every output and hidden output
    shapes, dtypes   those of every input
    needed           for each input that the rule returns a gradient for, whether it is wanted

It returns one gradient, or a sequence with one for each input that is not in `no_gradient`.
None stands for zeros. Rules return values: none of them sees a write request.

A `gradient` is differentiated again through the operators that it calls. A `backward` needs a
`second_rule` for that, in ops/definitions/second_order/.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Generic, Protocol, Self, TypeVar

import numpy as np

from addback.core.errors import MXNetError
from addback.core.forking import cached_property
from addback.core.types import DType, Shape, as_dtype
from addback.ops.operator import Op
from addback.ops.registry import find


class Typed(Protocol):
    @property
    def shape(self) -> Shape: ...

    @property
    def dtype(self) -> Any: ...


T = TypeVar("T", bound=Typed)


class Namespace(Generic[T]):
    """The `F` of gradient rules: `F.name(*inputs, **attributes)` applies that operator."""

    def __init__(self, apply: Callable[[Op, Sequence[T]], Sequence[T]]) -> None:
        self.apply = apply

    def __getattr__(self, name: str) -> Callable[..., Any]:
        cls = find(name)

        def call(*inputs: T, **attributes: Any) -> Any:
            if cls.variadic:
                attributes[cls.variadic] = len(inputs)
            op = cls.parse(attributes)
            results = self.apply(op, inputs)[: len(op.output_names())]
            return results[0] if len(results) == 1 else list(results)

        return call

    def zeros(self, like: Typed) -> T:
        # Only `_zeros` clears a sparse destination at no cost, but it takes no shape literally.
        is_literal = like.shape and 0 not in like.shape
        make, value = (self._zeros, {}) if is_literal else (self._full, {"value": 0})
        zeros: T = make(shape=like.shape, dtype=like.dtype, **value)
        return zeros


class Backward(Op):
    """One `backward` method of `forward`, as an operator whose outputs are gradients."""

    forward: Op
    method: str
    reads: tuple[tuple[str, int | None], ...]  # parameter, and its length if it is a list
    targets: tuple[int, ...]  # the inputs of `forward` that the outputs are gradients of
    needed: tuple[bool, ...]
    shapes: tuple[Shape, ...]
    dtypes: tuple[DType, ...]

    @property
    def name(self) -> str:  # type: ignore[override]
        return f"{self.forward.name}.{self.method}"

    @property
    def scalars(self) -> tuple[str, ...]:  # type: ignore[override]
        return self.forward.scalars

    @cached_property
    def key(self) -> str:
        return f"{self.forward.key}.{self.method}{self.needed, self.shapes, self.dtypes}"

    def __repr__(self) -> str:
        return f"{self.forward!r}.{self.method}"

    @cached_property
    def keeps_zero(self) -> bool:
        """Not where the slope at zero is infinite, as that of a root is."""
        if not self.forward.keeps_zero:
            return False
        with np.errstate(all="ignore"):
            return not np.any(self.reference(*[np.zeros(1)] * len(self.input_names())))

    def input_names(self) -> tuple[str, ...]:
        return tuple(
            name for name, count in self.reads for _ in range(1 if count is None else count)
        )

    def output_names(self) -> tuple[str, ...]:
        names = self.forward.input_names()
        return tuple(names[target] for target in self.targets)

    def scalar_values(self) -> tuple[float, ...]:
        return self.forward.scalar_values()

    def with_scalars(self, values: Sequence[float]) -> Self:
        return self.replace(forward=self.forward.with_scalars(values)) if values else self

    def result_shapes(self, shapes: Sequence[Shape]) -> list[Shape]:
        return [self.shapes[target] for target in self.targets]

    def result_dtypes(self, dtypes: Sequence[DType]) -> list[DType]:
        return [self.dtypes[target] for target in self.targets]

    def reference(self, *arrays: Any) -> Any:
        rest = iter(arrays)
        known = {"shapes": self.shapes, "dtypes": self.dtypes, "needed": self.needed} | {
            name: next(rest) if count is None else [next(rest) for _ in range(count)]
            for name, count in self.reads
        }
        names = parameter_names(self.forward, self.method)
        results = getattr(self.forward, self.method)(**{name: known.get(name) for name in names})
        return _as_list(results)[: len(self.targets)]

    def gradient(
        self, F: Namespace[Any], grads: list[Any], inputs: list[Any], needed: tuple[bool, ...]
    ) -> Sequence[Any]:
        if self.forward.name not in _SECOND_RULES:
            raise MXNetError(f"{self.forward.name} has no second derivative")
        return _SECOND_RULES[self.forward.name](F, self, grads, inputs, needed)


# From `F`, a `Backward`, the gradients of its outputs, its inputs and which of them need a
# gradient, to the gradient of each input.
SecondRule = Callable[..., Sequence[Any]]

# By name and not by class, since a subclass may compute something else.
_SECOND_RULES: dict[str, SecondRule] = {}


def second_rule(*operators: str) -> Callable[[SecondRule], SecondRule]:
    """Register the gradient of the `backward` methods of these operators."""

    def add(rule: SecondRule) -> SecondRule:
        _SECOND_RULES.update(dict.fromkeys(operators, rule))
        return rule

    return add


def gradient_targets(op: Op) -> list[int]:
    """The inputs through which a gradient can flow."""
    excluded = op.no_gradient + op.auxiliary + op.shape_only
    return [
        i for i, name in enumerate(op.input_names()) if op.differentiable and name not in excluded
    ]


def input_gradients(
    F: Namespace[T],
    op: Op,
    inputs: Sequence[T],
    results: Sequence[T],
    grads: Sequence[T | None],
    needed: Sequence[bool],
) -> list[T | None]:
    """The gradient of each needed input of one call, or None where it is zero."""
    found: list[T | None] = [None] * len(inputs)
    if op.is_literal:
        apply = F.apply
        F = Namespace(lambda part, operands: apply(part.literal, operands))
    targets, names = gradient_targets(op), op.input_names()
    shapes, dtypes = tuple(x.shape for x in inputs), tuple(as_dtype(x.dtype) for x in inputs)

    def arrays_for(method: str) -> dict[str, Any]:
        known: dict[str, Any] = dict(zip(op.result_names(), results)) | dict(zip(names, inputs))
        known["inputs"], known["results"] = list(inputs), list(results)
        wanted = parameter_names(op, method)
        count = len(op.output_names()) if "grads" in wanted else int("grad" in wanted)
        known["grads"] = [F.zeros(y) if g is None else g for g, y in zip(grads[:count], results)]
        known["grad"] = known["grads"][0] if count else None
        return {name: known[name] for name in wanted if name in known}

    for method, covered in _rules(op, targets) if any(needed[i] for i in targets) else ():
        wanted = tuple(bool(needed[i]) for i in covered)
        if not any(wanted):
            continue
        arrays = arrays_for(method)
        if method == "gradient":
            known = arrays | {"F": F, "shapes": shapes, "dtypes": dtypes, "needed": wanted}
            arguments = {name: known.get(name) for name in parameter_names(op, method)}
            values = _as_list(getattr(op, method)(**arguments))
        else:
            reads = tuple((n, len(v) if isinstance(v, list) else None) for n, v in arrays.items())
            backward = Backward(
                forward=op,
                method=method,
                reads=reads,
                targets=tuple(covered),
                needed=wanted,
                shapes=shapes,
                dtypes=dtypes,
            )
            values = list(F.apply(backward, [x for v in arrays.values() for x in _as_list(v)]))
        for index, value in zip(covered, values):
            found[index] = value if needed[index] else None
    return found


def _rules(op: Op, targets: list[int]) -> list[tuple[str, list[int]]]:
    if op.backward_parts:
        names = op.input_names()
        return [
            (method, [i for i in targets if names[i] in covered])
            for method, covered in op.backward_parts.items()
        ]
    for method in ("gradient", "backward"):
        if hasattr(op, method):
            return [(method, targets)]
    raise MXNetError(f"{op.name} has no gradient")


def parameter_names(op: Op, method: str) -> tuple[str, ...]:
    code = getattr(op, method).__code__
    return tuple(code.co_varnames[1 : code.co_argcount])


def _as_list(values: Any) -> list[Any]:
    return list(values) if isinstance(values, list | tuple) else [values]
