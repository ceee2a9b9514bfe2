"""`Op`: everything that is known about an operator, in one definition."""

from __future__ import annotations

import inspect
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import Any, ClassVar, NamedTuple, Self, dataclass_transform, get_type_hints

from addback.core import settings
from addback.core.entries import on_entries
from addback.core.errors import MXNetError, culprit
from addback.core.forking import cached_property
from addback.core.spec import DENSE, Spec
from addback.core.types import FLOAT32, DType, Shape, check_shape
from addback.ops.attributes import Parser, describe, is_unread, parser_for

REQUIRED: Any = inspect.Parameter.empty
MAX_OPERANDS = 100_000
_DERIVED = ("key", "updates", "literal")
UNKNOWN = -1  # a size that inference has not found yet


class Field(NamedTuple):
    annotation: Any
    default: Any
    parse: Parser


@dataclass_transform(kw_only_default=True, frozen_default=True)
class _Immutable:
    """A frozen dataclass in all but cost: generating hundreds of those doubles the import time."""

    def __init__(self, **values: Any) -> None:
        self.__dict__.update(values)

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"{type(self).__name__} is immutable")


class Op(_Immutable):
    """An operator with its attributes set. docs/adding-an-operator.md is the guide.

    Annotated class variables of a subclass are its attributes, in the order in which MXNet takes
    them as positional arguments. Its docstring becomes that of `mx.nd.X` and `mx.sym.X`.
    """

    name: ClassVar[str]
    inputs: ClassVar[tuple[str, ...]] = ("data",)  # all that it can take, auxiliary states last
    variadic: ClassVar[str | None] = None  # the attribute that counts the inputs, if any
    is_open: ClassVar[bool] = False  # takes any attributes, as text, and they name its inputs
    auxiliary: ClassVar[tuple[str, ...]] = ()  # inputs that are states and not arguments
    outputs: ClassVar[tuple[str, ...]] = ("output",)
    hidden: ClassVar[tuple[str, ...]] = ()  # further outputs, for the gradient alone
    scalars: ClassVar[tuple[str, ...]] = ()  # float attributes passed at run time, not cached
    hints: ClassVar[tuple[str, ...]] = ()  # attributes accepted that cannot change the result

    floats_only: ClassVar[bool] = False
    keeps_float16: ClassVar[bool] = False  # its reference gets float16 inputs as they are
    own_dtype: ClassVar[tuple[str, ...]] = ()  # inputs, such as indices, of any dtype
    same_shape: ClassVar[bool] = False  # all inputs and the output have one shape
    is_view: ClassVar[bool] = False  # the output is input 0's elements in the same order
    shape_only: ClassVar[tuple[str, ...]] = ()  # inputs whose elements are never read
    is_random: ClassVar[bool] = False
    is_stateful: ClassVar[bool] = False  # holds state, so calls never share their steps
    keeps_zero: ClassVar[bool] = False  # elementwise, and sparse where all inputs are alike so
    sized_by_values: ClassVar[bool] = False  # a shape has UNKNOWN sizes, which `sized` finds
    subgraphs: ClassVar[tuple[Any, ...]] = ()  # the heads of each graph that `holding` gave it
    has_weight: ClassVar[bool] = False  # kernels rearrange input 1 before they read it
    uses_mode: ClassVar[bool] = False  # reads `self.training`

    differentiable: ClassVar[bool] = True  # False: every gradient is zero
    no_gradient: ClassVar[tuple[str, ...]] = ()  # inputs whose gradient is zero
    # Methods that replace `backward`, and the inputs whose gradients each returns.
    backward_parts: ClassVar[Mapping[str, tuple[str, ...]]] = {}

    training: ClassVar[bool] = False  # set on the instance by `in_mode`
    is_literal: ClassVar[bool] = False  # set on the instance by `literal`

    # ---- What a definition overrides ----

    def validate(self) -> None:
        """Refuse attribute values that are invalid whatever the inputs."""

    def input_names(self) -> tuple[str, ...]:
        """The inputs taken with these attributes."""
        if self.variadic:
            return tuple(f"arg{i}" for i in range(getattr(self, self.variadic)))
        return self.inputs

    @classmethod
    def count_for(cls, inputs: int) -> int:
        """The value of the `variadic` attribute, if a call with so many inputs leaves it out."""
        return inputs

    def output_names(self) -> tuple[str, ...]:
        return self.outputs

    def hidden_names(self) -> tuple[str, ...]:
        return self.hidden

    def updated_names(self) -> tuple[str, ...]:
        """The inputs that it changes. `reference` returns their new values last."""
        return ()

    def parameter_shapes(self, *args: Any, **kwargs: Any) -> Mapping[str, Shape]:
        """Given input 0's shape, the shapes that other inputs must have, by name."""
        return {}

    def infer_shape(self, *args: Any, **kwargs: Any) -> Shape | list[Shape]:
        """Given every input's shape, the output's, or a list for outputs and hidden outputs."""
        first: Shape = args[0]
        return first

    def shapes_from_output(self, output: Shape, *inputs: Shape | None) -> Mapping[str, Shape]:
        """Input shapes that follow from output 0's. `inputs` may hold None and UNKNOWN sizes."""
        return dict.fromkeys(self.input_names(), output) if self.same_shape else {}

    def parameter_dtypes(self, main: DType) -> Mapping[str, DType]:
        """The inputs whose dtype follows from the main one but differs from it."""
        return {}

    def infer_dtype(self, *args: Any, **kwargs: Any) -> DType | list[DType]:
        """Given every input's dtype, that of all outputs, or a list with one for each."""
        return self.main_dtype(args) or FLOAT32

    def reference(self, *args: Any, **kwargs: Any) -> Any:
        """The result in NumPy: an array, or a sequence of outputs, hidden outputs and updates.

        It never writes to an input. float16 inputs arrive as float32, and each result is cast to
        its inferred dtype and reshaped to its inferred shape.
        """
        raise NotImplementedError

    def sized(self, *args: Any, **kwargs: Any) -> Self:
        """Given the input arrays, the operator with the sizes that follow from their values."""
        return self

    def frozen(self, trained: Collection[int]) -> Self:
        """Given the inputs that need a gradient, the operator that moves no other statistics."""
        return self

    def holding(self, subgraphs: Sequence[Any]) -> Self:
        """The operator with the graphs of its node."""
        if subgraphs:
            raise MXNetError("holds no subgraphs")
        return self

    def infer_storage(self, *args: Any, **kwargs: Any) -> str:
        """Given every input's spec, the storage type of the outputs."""
        stypes = {spec.stype for spec in args}
        return (
            stypes.pop() if len(stypes) == 1 and DENSE not in stypes and self.keeps_zero else DENSE
        )

    def sparse_inputs(self, *args: Any, **kwargs: Any) -> Collection[int] | None:
        """Given every input's spec, those that `sparse_reference` reads as `Entries` if they are
        sparse. With None the call goes through dense, and `reference` computes it."""
        is_sparse = any(spec.is_sparse for spec in args) and self.infer_storage(*args) != DENSE
        return range(len(args)) if is_sparse else None

    def sparse_reference(self, *args: Any, **kwargs: Any) -> Any:
        """As `reference`, at the cost of what is stored. It may return `Entries` too."""
        return on_entries(self.reference, args)

    # A differentiable operator also defines `gradient` or `backward`: see ops/gradient.py.

    # ---- Attributes ----

    @classmethod
    def fields(cls) -> Mapping[str, Field]:
        plain: type = cls
        return _fields(plain)

    @classmethod
    def ignores(cls, attribute: str) -> bool:
        """As in MXNet, an operator without attributes of its own takes any, to no effect."""
        return not cls.fields() and attribute not in cls.inputs

    @classmethod
    def parse(cls, attributes: Mapping[str, Any]) -> Self:
        """The operator with these attributes, given as Python values or as text."""
        fields, values = cls.fields(), {}
        for name, value in attributes.items():
            if name in fields:
                try:
                    values[name] = fields[name].parse(value)
                except (ValueError, TypeError, OverflowError):
                    expected = describe(fields[name].annotation)
                    raise MXNetError(f"{name} is {value!r}, expected {expected}") from None
            elif not (name in cls.hints or is_unread(name) or cls.ignores(name)):
                known = ", ".join(fields) or "none"
                raise MXNetError(f"unknown attribute {name!r}; its attributes are: {known}")
        for name, field in fields.items():
            if field.default is REQUIRED and name not in values:
                raise MXNetError(f"attribute {name!r} is required")
        for name in (cls.variadic or "", "num_outputs"):
            if name in values and values[name] > MAX_OPERANDS:
                raise MXNetError(f"{name} is {values[name]}, over the limit of {MAX_OPERANDS}")
        op = cls(**values)
        op.validate()
        return op

    def replace(self, **changes: Any) -> Self:
        kept = {name: v for name, v in self.__dict__.items() if name not in _DERIVED}
        return type(self)(**(kept | changes))

    def in_mode(self, training: bool) -> Self:
        if self.uses_mode and training != self.training:
            return self.replace(training=training)
        return self

    @cached_property
    def literal(self) -> Self:
        """The operator with NumPy's shapes, whatever the mode of the thread that runs it."""
        return self if self.is_literal else self.replace(is_literal=True)

    @property
    def np_shape(self) -> bool:
        """Whether rank 0 is a scalar, and a size of 0 is empty."""
        return self.is_literal or settings.current.settings.np_shape

    @property
    def own_shape(self) -> Shape:
        """The attribute `shape`, if it is a shape. In a gamma distribution it is a number."""
        shape = getattr(self, "shape", None)
        return shape if isinstance(shape, tuple) else ()

    def with_own_state(self) -> Self:
        """The operator for one node of one executor."""
        return self

    def scalar_values(self) -> tuple[float, ...]:
        return tuple(getattr(self, name) for name in self.scalars)

    def with_scalars(self, values: Sequence[float]) -> Self:
        return self.replace(**dict(zip(self.scalars, values))) if values else self

    @cached_property
    def key(self) -> str:
        """Equal for two operators if they lower alike. Text, because a str caches its hash."""
        values = (getattr(self, name) for name in self.fields() if name not in self.scalars)
        return f"{self.name}{tuple(values)!r}{self.training}{self.keeps_zero}{self.is_literal}"

    @cached_property
    def updates(self) -> tuple[int, ...]:
        """The positions of the inputs that it changes."""
        return tuple(map(self.input_names().index, self.updated_names()))

    def culprit(self, node: str = "") -> str:
        return culprit(self.name, node)

    def __repr__(self) -> str:
        values = ", ".join(f"{name}={getattr(self, name)!r}" for name in self.fields())
        return f"{self.name}({values})"

    # ---- Inference, as callers see it ----

    def result_names(self) -> tuple[str, ...]:
        return self.output_names() + self.hidden_names()

    def expected_shapes(self, shapes: Sequence[Shape | None]) -> Mapping[str, Shape]:
        """What the known input shapes imply for the inputs, by name."""
        if self.same_shape:
            known = next((shape for shape in shapes if shape is not None), None)
            return {} if known is None else dict.fromkeys(self.input_names(), known)
        return self.parameter_shapes(shapes[0]) if shapes and shapes[0] is not None else {}

    def result_shapes(self, shapes: Sequence[Shape]) -> list[Shape]:
        """Check the input shapes, and return those of the outputs and hidden outputs."""
        names, expected = self.input_names(), self.expected_shapes(shapes)
        if len(shapes) != len(names):
            raise MXNetError(f"takes {len(names)} inputs ({', '.join(names)}), got {len(shapes)}")
        for name, shape in zip(names, shapes):
            if expected.get(name, shape) != shape:
                raise MXNetError(
                    f"{name} has shape {shape}, expected {expected[name]} "
                    f"because {names[0]} has shape {shapes[0]} in {self!r}"
                )
        found = self.infer_shape(*shapes)
        results = found if isinstance(found, list) else [found] * len(self.result_names())
        for shape in () if self.sized_by_values else results:
            check_shape(shape)
        if self.np_shape or () in shapes:
            return results
        return [shape or (1,) for shape in results]

    def main_dtype(self, dtypes: Sequence[DType | None]) -> DType | None:
        """The dtype of the first known input that shares the operator's dtype."""
        named = zip(self.input_names(), dtypes)
        return next((d for name, d in named if d is not None and name not in self.own_dtype), None)

    def expected_dtypes(self, dtypes: Sequence[DType | None]) -> Mapping[str, DType]:
        """What the known input dtypes imply for the inputs, by name."""
        main = self.main_dtype(dtypes)
        if main is None:
            return {}
        shared = {name: main for name in self.input_names() if name not in self.own_dtype}
        return {**shared, **self.parameter_dtypes(main)}

    def result_dtypes(self, dtypes: Sequence[DType]) -> list[DType]:
        """Check the input dtypes, and return those of the outputs and hidden outputs."""
        expected, main = self.expected_dtypes(dtypes), self.main_dtype(dtypes)
        for name, dtype in zip(self.input_names(), dtypes):
            if expected.get(name, dtype) != dtype:
                raise MXNetError(f"{name} has dtype {dtype}, expected {expected[name]}")
        if self.floats_only and main is not None and main.kind != "f":
            raise MXNetError(f"takes float16, float32 or float64, got {main}")
        found = self.infer_dtype(*dtypes)
        return found if isinstance(found, list) else [found] * len(self.result_names())

    def result_specs(self, inputs: Sequence[Spec]) -> list[Spec]:
        """Check the inputs, and return the outputs and hidden outputs, if dense then plain."""
        shapes = self.result_shapes([x.shape for x in inputs])
        results = list(map(Spec, shapes, self.result_dtypes([x.dtype for x in inputs])))
        return self.with_storage(inputs, results)

    def with_storage(self, inputs: Sequence[Spec], results: list[Spec]) -> list[Spec]:
        """`results`, which are dense, in the storage type that they get for these inputs."""
        stype = self.infer_storage(*inputs)
        return results if stype == DENSE else [spec.stored_as(stype) for spec in results]


@cache
def _fields(cls: type) -> dict[str, Field]:
    return {
        name: Field(annotation, getattr(cls, name, REQUIRED), parser_for(annotation))
        for name, annotation in get_type_hints(cls).items()
        if getattr(annotation, "__origin__", None) is not ClassVar
    }
