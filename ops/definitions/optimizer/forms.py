"""The `mp_`, `multi_` and `preloaded_` forms, each derived from a plain step.

An `mp_` form steps a float32 master of the weight, and gives it rounded. A `multi_` form takes the
arrays of several weights one after another, and a tuple for each setting that differs among them.
A `preloaded_` form finds those settings in arrays, which come last.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from addback.core.errors import MXNetError
from addback.core.forking import cached_property
from addback.core.types import FLOAT32, Array, DType, Shape
from addback.ops.attributes import parser_for
from addback.ops.definitions.optimizer import lamb, updates
from addback.ops.operator import REQUIRED, Field, Op
from addback.ops.registry import register

MASTER = "weight32"


class Part(NamedTuple):
    """Where the step of one weight finds what it reads, by the step's own names."""

    inputs: dict[str, int]  # positions among the form's inputs
    scalars: dict[str, int]  # positions among its `scalar_values`


class Form(Op):
    step: ClassVar[type[updates.Update]]
    has_master: ClassVar[bool]
    listed: ClassVar[Mapping[str, str]]  # the step's settings that differ, and their names here
    is_preloaded: ClassVar[bool]
    own: ClassVar[tuple[str, ...]]  # the inputs that each weight has
    shared: ClassVar[tuple[str, ...]]  # those that follow, for all weights

    floats_only = True
    differentiable = False

    def __init__(self, **values: Any) -> None:
        defaults = {n: x.default for n, x in self.fields().items() if x.default is not REQUIRED}
        self.__dict__.update(defaults, **values)
        if self.variadic:
            states = [*self.step.auxiliary, *[MASTER] * self.has_master]
            self.__dict__["auxiliary"] = tuple(self._names(states))

    @classmethod
    def fields(cls) -> Mapping[str, Field]:
        plain: type = cls
        return _fields(plain)

    @classmethod
    def count_for(cls, inputs: int) -> int:
        return max((inputs - len(cls.shared)) // len(cls.own), 1)

    @property
    def count(self) -> int:
        return getattr(self, self.variadic) if self.variadic else 1

    def _names(self, roles: Sequence[str]) -> list[str]:
        if not self.variadic:
            return list(roles)
        return [f"{role}_{i}" for i in range(self.count) for role in roles]

    def validate(self) -> None:
        if self.count < 1:
            raise MXNetError(f"{self.variadic} is {self.count}, expected 1 or more")
        for name in () if self.is_preloaded else self.listed.values():
            if (length := len(getattr(self, name))) != self.count:
                raise MXNetError(f"{name} has {length} values for {self.count} weights")

    def input_names(self) -> tuple[str, ...]:
        return (*self._names(self.own), *self.shared)

    def output_names(self) -> tuple[str, ...]:
        return tuple(f"output{i}" for i in range(self.count)) if self.variadic else self.outputs

    def updated_names(self) -> tuple[str, ...]:
        steps_master = self.has_master and self.step.gives_weight
        return tuple(self._names([*self.step.auxiliary, *[MASTER] * steps_master]))

    @cached_property
    def parts(self) -> list[Part]:
        parts = []
        for i in range(self.count):
            inputs = {name: i * len(self.own) + j for j, name in enumerate(self.own)}
            inputs |= {name: self.count * len(self.own) + j for j, name in enumerate(self.shared)}
            inputs["weight"] = inputs.pop(MASTER, inputs["weight"])
            scalars, start = {}, 0
            for name in self.step.scalars:
                if name not in self.listed:
                    scalars[name], start = start, start + 1
                elif not self.is_preloaded:
                    scalars[name], start = start + i, start + self.count
            parts.append(Part(inputs, scalars))
        return parts

    def scalar_values(self) -> tuple[float, ...]:
        values = (getattr(self, name) for name in self.scalars)
        return tuple(x for value in values for x in (value if type(value) is tuple else [value]))

    def with_scalars(self, values: Sequence[float]) -> Self:
        left, changes = iter(values), dict[str, Any]()
        for name in self.scalars if values else ():
            is_listed = name in self.listed.values()
            changes[name] = tuple(next(left) for _ in self.parts) if is_listed else next(left)
        return self.replace(**changes)

    def replace(self, **changes: Any) -> Self:
        return type(self)(**{name: getattr(self, name) for name in self.fields()} | changes)

    def expected_shapes(self, shapes: Sequence[Shape | None]) -> Mapping[str, Shape]:
        names, width = self.input_names(), len(self.own)
        expected: dict[str, Shape] = dict.fromkeys(self.shared * self.is_preloaded, (self.count,))
        for start, weight in zip(range(0, self.count * width, width), shapes[::width]):
            for role, name in zip(self.own, names[start : start + width]):
                if weight is not None and role not in self.step.numbers:
                    expected[name] = weight
        return expected

    def infer_shape(self, *shapes: Shape) -> list[Shape]:
        step = self.step.__new__(self.step)  # its shape rule reads no attribute
        return [
            step.infer_shape(*(shapes[part.inputs[name]] for name in step.inputs))
            for part in self.parts
        ]

    def parameter_dtypes(self, main: DType) -> Mapping[str, DType]:
        wide = [role for role in self.own if self.has_master and role not in ("weight", "grad")]
        return dict.fromkeys(self._names(wide), np.promote_types(main, FLOAT32))

    def infer_dtype(self, *dtypes: DType) -> DType:
        return dtypes[0] if self.step.gives_weight else np.promote_types(dtypes[0], FLOAT32)

    def reference(self, *arrays: Array) -> list[Array]:
        values, outputs, states = self.scalar_values(), [], list[Array]()
        for i, part in enumerate(self.parts):
            settings: dict[str, Any] = {name: values[at] for name, at in part.scalars.items()}
            if self.is_preloaded:
                settings |= {n: arrays[part.inputs[x]][i].item() for n, x in self.listed.items()}
            step = self.step(**settings)
            found = step.reference(*(arrays[part.inputs[name]] for name in step.inputs))
            output, *changed = found if step.auxiliary else [found]
            outputs.append(output)
            states += changed + [output] * (self.has_master and step.gives_weight)
        return outputs + states


@cache
def _fields(cls: type[Form]) -> dict[str, Field]:
    fields = {}
    for name, field in cls.step.fields().items():
        if name not in cls.listed:
            if name in cls.step.scalars or not cls.variadic:
                fields[name] = field
        elif not cls.is_preloaded:
            several: Any = tuple[int, ...] if field.annotation is int else tuple[float, ...]
            fields[cls.listed[name]] = Field(several, REQUIRED, parser_for(several))
    return fields | ({cls.variadic: Field(int, 1, parser_for(int))} if cls.variadic else {})


def _derive(
    name: str,
    step: type[updates.Update],
    listed: Mapping[str, str] | None = None,
    counter: str = "num_weights",
) -> None:
    """Register the form that `name` describes."""
    has_master, is_preloaded, listed = "mp_" in name, "preloaded_" in name, listed or {}
    shared = tuple(listed.values()) if is_preloaded else step.own_dtype
    own = (*(x for x in step.inputs if x not in shared), *[MASTER] * has_master)
    doc = f"`{step.name}`" + " on a float32 master, weight32" * has_master
    if listed:
        doc += f", for several weights. It takes {', '.join(own)} of each in turn"
        doc += f", and then {' and '.join(shared)}" * bool(shared)
    scalars = [listed.get(x, x) for x in step.scalars if not (is_preloaded and x in listed)]
    members = {
        "__doc__": f"{doc}.",
        "__module__": __name__,
        "step": step,
        "has_master": has_master,
        "listed": listed,
        "is_preloaded": is_preloaded,
        "own": own,
        "shared": shared,
        "own_dtype": shared,
        "scalars": tuple(scalars),
        "hints": step.hints,
    }
    if listed:
        members["variadic"] = counter
    else:
        members |= {"inputs": own + shared, "auxiliary": (*step.auxiliary, MASTER)}
    register(name)(type(name.title().replace("_", ""), (Form,), members))


_RATES = {"lr": "lrs", "wd": "wds"}

for _step in (updates.SgdUpdate, updates.SgdMomUpdate):
    for _prefix in ("multi_", "multi_mp_", "preloaded_multi_", "preloaded_multi_mp_"):
        _derive(_prefix + _step.name, _step, _RATES)
    _derive(f"mp_{_step.name}", _step)
_derive("mp_nag_mom_update", updates.NagMomUpdate)
_derive("mp_lamb_update_phase1", lamb.LambDirection)
_derive("mp_lamb_update_phase2", lamb.LambStep)
_derive("_mp_adamw_update", updates.AdamWUpdate)
for _prefix in ("_multi_", "_multi_mp_"):
    _derive(f"{_prefix}adamw_update", updates.AdamWUpdate, _RATES | {"eta": "etas"})
    _listed = {"lr": "learning_rates", "wd": "wds", "t": "step_count"}
    _derive(f"{_prefix}lamb_update", lamb.LambUpdate, _listed, "num_tensors")
