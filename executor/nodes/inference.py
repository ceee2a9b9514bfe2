"""The shape and dtype of every value in a graph, from those of some variables."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from addback.core import settings
from addback.core.errors import BadType, MXNetError, blame
from addback.core.spec import Spec
from addback.core.types import FLOAT16, FLOAT32, FLOAT64, DType, Shape, as_dtype, check_shape
from addback.executor.nodes.attributes import declared_dtype, declared_shape, declared_stype
from addback.executor.nodes.node import Entry, Node, label
from addback.executor.nodes.partial_shapes import probed, tied
from addback.executor.nodes.propagation import Propagation, listing
from addback.ops.operator import UNKNOWN, Op


def infer_shapes(
    nodes: Sequence[Node], given: Mapping[str, Shape], partial: bool = False
) -> dict[Entry, Shape]:
    """The shape of every variable and result. `nodes` are in topological order.

    With `partial`, a shape may hold UNKNOWN sizes, and is left out if even its rank is unknown.
    """
    shapes = _Shapes(nodes, given, partial)
    shapes.settle()
    shapes.settle_the_rest()
    if not partial:
        unknown = [name for name, e in shapes.variables.items() if not is_known(shapes.get(e))]
        unknown = unknown or [
            node.name for node in nodes if not node.inputs and not is_known(shapes.get(Entry(node)))
        ]
        if unknown:
            raise MXNetError(f"cannot infer the shape of {listing(unknown)}; give more shapes")
    return shapes.found()


def infer_dtypes(
    nodes: Sequence[Node], given: Mapping[str, DType], partial: bool = False
) -> dict[Entry, DType]:
    """The dtype of every variable and result. What nothing decides is float32, or, with
    `partial`, left out."""
    dtypes = _DTypes(nodes, given)
    dtypes.settle()
    for entry in _labels(nodes, dtypes) if partial else dtypes.variables.values():
        if dtypes.get(entry) is None:
            dtypes.put(entry, FLOAT32)
            dtypes.settle()
    return dtypes.found()


def _labels(nodes: Sequence[Node], dtypes: _DTypes) -> Iterator[Entry]:
    """Those beside data of a known dtype. They may have any, so no more knowledge would help."""
    for node in nodes:
        if node.op and node.inputs and dtypes.get(node.inputs[0]) is not None:
            named = zip(node.op.input_names(), node.inputs)
            yield from (x for role, x in named if role == "label" and x.node.op is None)


def variable_specs(
    nodes: Sequence[Node],
    shapes: Mapping[str, Shape],
    dtypes: Mapping[str, DType],
    stypes: Mapping[str, str],
) -> dict[str, Spec]:
    """That of every variable, from what is given of some, and what they declare."""
    found_shapes, found_dtypes = infer_shapes(nodes, shapes), infer_dtypes(nodes, dtypes)
    specs: dict[str, Spec] = {}
    for node in nodes:
        if node.op is None and not (node.name in specs and specs[node.name].is_sparse):
            with blame(label(node)):
                spec = Spec(found_shapes[Entry(node)], found_dtypes[Entry(node)])
                specs[node.name] = spec.stored_as(stypes.get(node.name, declared_stype(node)))
    return specs


def given_shapes(shapes: Mapping[str, Any]) -> dict[str, Shape]:
    """Shapes as users give them, without those that say nothing."""
    parsed = {}
    for name, shape in shapes.items():
        try:
            parsed[name] = tuple(map(operator.index, shape))
        except TypeError:
            raise BadType(f"the shape of {name!r} is {shape!r}, expected a tuple of int") from None
    np_shape = settings.current.settings.np_shape
    return {name: shape for name, shape in parsed.items() if shape or np_shape}


def is_known(shape: Shape | None) -> bool:
    return shape is not None and UNKNOWN not in shape


def _with_unknowns(shape: Shape) -> Shape:
    """A user's shape, in which 0 means unknown outside NumPy shape mode."""
    check_shape(tuple(1 if n == UNKNOWN else n for n in shape) if UNKNOWN in shape else shape)
    if 0 not in shape or settings.current.settings.np_shape:
        return tuple(shape)
    return tuple(size or UNKNOWN for size in shape)


class _Shapes(Propagation[Shape]):
    def __init__(self, nodes: Sequence[Node], given: Mapping[str, Shape], partial: bool) -> None:
        super().__init__(nodes, given)
        self._partial = partial or any(node.op and node.op.sized_by_values for node in nodes)
        self._is_stuck = False
        for node in nodes:
            if node.op is None:
                with blame(label(node)):
                    self._declare(node, given.get(node.name))

    def settle_the_rest(self) -> None:
        """Go on with shapes that are known in part. That costs more, and few graphs need it."""
        self._is_stuck = True
        self.revisit()

    def _declare(self, variable: Node, shape: Shape | None) -> None:
        if shape is None:
            shape = declared_shape(variable)
            if shape == () and not settings.current.settings.np_shape:
                return
        if shape is not None:
            self._merge(Entry(variable), _with_unknowns(shape), "it")

    def _merge(self, entry: Entry, shape: Shape, what: str) -> None:
        old = self.get(entry)
        if old is not None and old != shape:
            pairs = list(zip(old, shape))
            if len(old) != len(shape) or any(a != b and UNKNOWN not in (a, b) for a, b in pairs):
                raise MXNetError(f"{what} has shape {old}, expected {shape}")
            shape = tuple(max(pair) for pair in pairs)
        if old != shape:
            self.put(entry, shape)

    def _offer(self, node: Node, op: Op, shapes: Mapping[str, Shape]) -> None:
        """Fill in inputs. Known ones are left for `result_shapes`, which explains a mismatch."""
        for name, entry in zip(op.input_names(), node.inputs):
            if name in shapes and not is_known(self.get(entry)):
                self._merge(entry, shapes[name], name)

    def visit(self, node: Node, op: Op) -> bool:
        if not node.inputs and UNKNOWN in (own := _with_unknowns(op.own_shape)):
            self._merge(Entry(node), own, "output")
            return False
        inputs = [self.get(entry) for entry in node.inputs]
        if not all(map(is_known, inputs)):
            self._offer(node, op, op.expected_shapes([s if is_known(s) else None for s in inputs]))
            inputs = [self.get(entry) for entry in node.inputs]
        known = [shape for shape in inputs if shape is not None and is_known(shape)]
        if len(known) == len(inputs):
            for i, (name, shape) in enumerate(zip(op.result_names(), op.result_shapes(known))):
                self._merge(Entry(node, i), shape, f"as later nodes use it, {name}")
            return True
        if op.same_shape:
            self._unify(node, op)
        elif (output := self.get(Entry(node))) is not None and is_known(output):
            self._offer(node, op, op.shapes_from_output(output, *inputs))
        # A user's own shape rule meets stand-ins only if partial shapes were asked for.
        if self._is_stuck and (self._partial or not op.is_open):
            self._use_partial_shapes(node, op)
        return False

    def _unify(self, node: Node, op: Op) -> None:
        for name, entry in zip(op.input_names(), node.inputs):
            if (shape := self.get(entry)) is not None:
                self._merge(Entry(node), shape, f"given {name}, the output")
        if (output := self.get(Entry(node))) is not None:
            self._offer(node, op, dict.fromkeys(op.input_names(), output))

    def _use_partial_shapes(self, node: Node, op: Op) -> None:
        entries = [*node.inputs, *(Entry(node, i) for i in range(len(op.result_names())))]
        names = (*op.input_names(), *op.result_names())
        for rule in (tied, probed):
            for position, shape in rule(op, list(map(self.get, entries))):
                self._merge(entries[position], shape, names[position])


class _DTypes(Propagation[DType]):
    def __init__(self, nodes: Sequence[Node], given: Mapping[str, DType]) -> None:
        super().__init__(nodes, given)
        for node in nodes:
            if node.op is None:
                with blame(label(node)):
                    name = node.name
                    dtype = as_dtype(given[name]) if name in given else declared_dtype(node)
                    if dtype is not None:
                        self._merge(Entry(node), dtype, "it")

    def _merge(self, entry: Entry, dtype: DType, what: str) -> None:
        old = self.get(entry)
        if old is None:
            self.put(entry, dtype)
        elif old != dtype:
            raise MXNetError(f"{what} has dtype {old}, expected {dtype}")

    def visit(self, node: Node, op: Op) -> bool:
        inputs = [self.get(entry) for entry in node.inputs]
        if any(dtype is None for dtype in inputs):
            expected, output = op.expected_dtypes(inputs), self.get(Entry(node))
            if not expected and output is not None and _keeps_dtype(op):
                expected = op.expected_dtypes([output] * len(inputs))
            for name, entry in zip(op.input_names(), node.inputs):
                if name in expected and self.get(entry) is None:
                    self.put(entry, expected[name])
        known = [dtype for dtype in map(self.get, node.inputs) if dtype is not None]
        if len(known) < len(inputs):
            if getattr(op, "dtype", None) is not None:  # as that of a cast, it may need no input's
                small, large = (_output_dtype(op, dtype) for dtype in (FLOAT16, FLOAT64))
                if small is not None and large is not None and small == large:
                    self._merge(Entry(node), small, "as later nodes use it, the output")
            return False
        for i, (name, dtype) in enumerate(zip(op.result_names(), op.result_dtypes(known))):
            self._merge(Entry(node, i), dtype, f"as later nodes use it, {name}")
        return True


def _keeps_dtype(op: Op) -> bool:
    """Whether output 0 has the dtype of the inputs, so that it tells theirs. A cast's does not."""
    found = [_output_dtype(op, dtype) for dtype in (FLOAT16, FLOAT64)]
    return [dtype is not None and dtype.name for dtype in found] == ["float16", "float64"]


def _output_dtype(op: Op, main: DType) -> DType | None:
    """That of output 0 if the inputs have this one. None if they cannot."""
    names = op.input_names()
    try:
        expected = op.expected_dtypes([main] * len(names))
        return op.result_dtypes([expected.get(name, main) for name in names])[0]
    except MXNetError:
        return None
