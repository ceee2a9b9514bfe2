"""docs/operators.md, from the registries of operators and of kernels."""

from __future__ import annotations

from collections.abc import Iterable

import addback.executor  # noqa: F401 (with it, every operator is registered)
from addback.executor.control_flow.holding import Holding
from addback.ops.composite import Composite
from addback.ops.lowering.choice import LIBRARIES
from addback.ops.lowering.kernel import registered
from addback.ops.operator import Op
from addback.ops.registry import REGISTRY, is_of_numpy_mode

_INTRODUCTION = """\
# Operators

<!-- Written by tools/generate. Run `make generate` to update it. -->

These {count} operators load from graph files and are functions of `mx.nd` and `mx.sym`, under any
of their names. `_contrib_X` is `mx.nd.contrib.X`, and likewise for `_image_` and `_linalg_`.
`help(mx.nd.X)` gives an operator's attributes.

The libraries are listed in the order in which they are tried: `native` (addback's own C++),
`onednn`, then the `numpy` reference. A kernel may decline a call, for its dtype, shapes or
attributes, and the next library then runs it; `numpy` accepts every call. `exe.plan()` and
[`addback plan`](command-line.md#plan) show what runs for a given graph, and why it fell back.

*composed* means that the result or the gradient is built from other operators and runs on their
libraries; the quantized layers thus run on the [int8 kernels](int8.md#how-it-runs). Under Backward,
*zero* means that every gradient is zero, and *refused* that asking for one is an error.

| Operator | Other names | Forward | Backward |
|---|---|---|---|
"""


def operator_table() -> str:
    rows = []
    known = {name: cls for name, cls in REGISTRY.items() if not is_of_numpy_mode(name)}
    for cls in sorted(set(known.values()), key=lambda c: (c.name.lstrip("_").lower(), c.name)):
        aliases = sorted(name for name in known if known[name] is cls and name != cls.name)
        names = ", ".join(f"`{name}`" for name in aliases)
        rows.append(f"| `{cls.name}` | {names} | {_forward(cls)} | {_backward(cls)} |\n")
    return _INTRODUCTION.format(count=len(rows)) + "".join(rows)


def _libraries(cls: type[Op], methods: Iterable[str | None]) -> str:
    keys = (key for method in methods for key, _ in registered(cls, method))
    found = {key.library for key in keys if not key.sparse}
    return ", ".join(library for library in LIBRARIES if library in found | {"numpy"})


def _is_composed(cls: type[Op]) -> bool:
    return cls.reference is Op.reference or issubclass(cls, Composite | Holding)


def _forward(cls: type[Op]) -> str:
    return "composed" if _is_composed(cls) else _libraries(cls, [None])


def _backward(cls: type[Op]) -> str:
    if cls.differentiable and _is_composed(cls):
        return "composed"
    if not cls.differentiable or _has_only_constant_inputs(cls):
        return "zero"
    if cls.backward_parts:
        return _libraries(cls, cls.backward_parts)
    if hasattr(cls, "gradient"):
        return "composed"
    return _libraries(cls, ["backward"]) if hasattr(cls, "backward") else "refused"


def _has_only_constant_inputs(cls: type[Op]) -> bool:
    # A declaration that depends on the attributes is a property, and promises nothing here.
    declared = (cls.no_gradient, cls.auxiliary, cls.shape_only)
    constant = {name for names in declared if isinstance(names, tuple) for name in names}
    return not (cls.variadic or cls.is_open) and constant.issuperset(cls.inputs)
