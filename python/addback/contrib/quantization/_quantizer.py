"""The course that every entry point takes: select, calibrate, rewrite."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

from addback.contrib.quantization._batches import Batch
from addback.contrib.quantization._options import Options
from addback.contrib.quantization._ranges import Collector, Range, Seen
from addback.contrib.quantization._rewriting import rewritten
from addback.contrib.quantization._selection import Selection
from addback.core.errors import BadValue, MXNetError
from addback.core.forking import cached_property
from addback.core.types import DType, Shape
from addback.executor.blueprint import Blueprint
from addback.executor.graph_call import GraphCall
from addback.executor.nodes.composition import substituted
from addback.executor.nodes.inference import infer_dtypes
from addback.executor.nodes.node import Entry, label, output_names, topological
from addback.executor.nodes.propagation import listing
from addback.executor.stages import StagedCall, graph_call
from addback.executor.symbol.symbol import Symbol
from addback.ndarray.array import NDArray
from addback.ndarray.autograd import tape
from addback.ndarray.kinds import of_kind
from addback.ops.definitions.quantized.codes import BYTES
from addback.ops.definitions.quantized.quantized import Quantized

Params = dict[str, NDArray]
Model = tuple[Symbol, Params, Params]

NOTHING_TO_QUANTIZE = (
    "nothing to quantize: the graph has no 2-D Convolution or FullyConnected that has stored "
    "float32 parameters and is not excluded"
)


class Quantizer:
    """A float32 graph with its parameters, neither of which it changes."""

    def __init__(
        self,
        symbol: Symbol,
        stored: Mapping[str, NDArray],
        options: Options,
        is_calibrated: bool,
        shapes: Mapping[str, Shape],
    ) -> None:
        heads = substituted(symbol._heads, {})
        nodes = topological(heads)
        if done := next((node for node in nodes if isinstance(node.op, Quantized)), None):
            raise MXNetError(f"the graph is quantized already: it has {label(done)}")
        variables = {node.name for node in nodes if node.op is None}
        self.stored = {name: x for name, x in stored.items() if name in variables - shapes.keys()}
        self.options, self._is_numpy = options, symbol._is_numpy
        shapes = {name: shape for name, shape in shapes.items() if name in variables}
        self.selection = Selection(heads, self.stored, shapes, options, is_calibrated)
        entries = self.selection.needing_ranges()
        self.watched = dict(zip(entries, output_names(entries)))
        self._seen: dict[Entry, Seen] = {}

    def quantized(self, ranges: Mapping[Entry, Range]) -> Model:
        if not self.selection.chains:
            self.options.warn(NOTHING_TO_QUANTIZE)
        # In an empty range every later value would become 0.
        if empty := [self.watched[entry] for entry, ends in ranges.items() if not any(ends)]:
            self.options.warn(
                f"{listing(empty)}: always 0 in the calibration, so the range is found at run "
                "time. Calibrate on data like the real data, or other ranges may be too narrow"
            )
        ranges = {entry: ends for entry, ends in ranges.items() if any(ends)}
        heads, arrays = rewritten(self.selection, self.stored, ranges, self.options)
        symbol = of_kind(Symbol(heads), self._is_numpy)
        args, aux = (
            {name: arrays[name] for name in names if name in arrays}
            for names in (symbol.list_arguments(), symbol.list_auxiliary_states())
        )
        self.options.inform(f"Quantized {len(self.selection.chains)} layers")
        return symbol, args, aux

    def observe(self, batch: Batch, mode: str) -> None:
        """Take note of a batch's values, for `observed_ranges`."""
        for entry, values in self.values(batch).items():
            if entry not in self._seen:
                self._seen[entry] = Seen(self.watched[entry], counts=mode == "entropy")
            self._seen[entry].add(values)

    def observed_ranges(self) -> dict[Entry, Range]:
        return self._chosen(self._seen, self.options.dtype)

    def collected(self, collector: Collector, dtype: str) -> dict[Entry, Range]:
        """The least divergent ranges in the histograms of a monitor's collector."""
        seen = {x: collector.seen[n] for x, n in self.watched.items() if n in collector.seen}
        return self._checked(self._chosen(seen, dtype))

    def listed(self, collector: Any) -> dict[Entry, Range]:
        """The ranges in a collector's `min_max_dict`."""
        ranges, given = {}, collector.min_max_dict
        for entry, name in self.watched.items():
            if name in given:
                low, high = ranges[entry] = float(given[name][0]), float(given[name][1])
                if not -math.inf < low <= high < math.inf:
                    raise BadValue(f"the collector has {(low, high)} for {name!r}: no range")
        return self._checked(ranges)

    def _checked(self, ranges: dict[Entry, Range]) -> dict[Entry, Range]:
        if absent := [name for entry, name in self.watched.items() if entry not in ranges]:
            if not ranges:
                raise BadValue(f"the collector has seen none of {listing(absent)}")
            self.options.warn(
                f"the collector has not seen {listing(absent)}, whose ranges are so found at run "
                "time; a monitor shows inputs only with monitor_all=True"
            )
        return ranges

    def _chosen(self, seen: Mapping[Entry, Seen], dtype: str) -> dict[Entry, Range]:
        ranges = {}
        for entry, each in seen.items():
            if entry.node in self.selection.chains and self.selection.is_read_as_floats(entry):
                found = each.extremes()  # it may be an output, whose largest values matter most
            else:
                found = each.least_divergent(bool(entry.node.op) or dtype != "int8")
            if found:
                ranges[entry] = found
        return ranges

    def values(self, batch: Batch) -> dict[Entry, NDArray]:
        """The watched ones, as float32 gives them in inference."""
        if not self.watched:
            return {}
        call, dtypes = self._watching
        arrays = self.stored | batch
        if absent := [name for name in call.blueprint.variables if name not in arrays]:
            raise BadValue(f"{listing(absent)}: neither a parameter nor in the calibration data")
        with tape.modes(recording=False, training=False):
            arrays |= {n: x.astype(dtypes[n], copy=False) for n, x in batch.items() if n in dtypes}
            return dict(zip(self.watched, call([arrays[n] for n in call.blueprint.variables])))

    @cached_property
    def _watching(self) -> tuple[GraphCall | StagedCall, dict[str, DType]]:
        """The graph up to the watched values, and the dtypes that its parameters decide."""
        blueprint = Blueprint(list(self.watched))
        given = {n: x._spec.dtype for n, x in self.stored.items() if n in blueprint.variables}
        known = infer_dtypes(blueprint.nodes, given, partial=True)
        dtypes = {entry.node.name: dtype for entry, dtype in known.items() if not entry.node.op}
        return graph_call(blueprint, given), dtypes


def quantize(
    symbol: Symbol,
    stored: Mapping[str, NDArray],
    options: Options,
    mode: str,
    batches: Iterator[Batch],
    collector: Any = None,
) -> Model:
    """In the mode "none", `batches` may be empty."""
    first = next(batches, None)
    shapes = {name: x.shape for name, x in (first or {}).items()}
    if any(x._spec.dtype in BYTES for x in (first or {}).values()):
        options = replace(options, converts_inputs=True)
    quantizer = Quantizer(symbol, stored, options, mode != "none", shapes)
    if mode == "none":
        return quantizer.quantized({})
    if first is None:
        raise BadValue("calib_data has no example")
    for batch in chain([first], batches):
        if collector is None:
            quantizer.observe(batch, mode)
            continue
        for entry, values in quantizer.values(batch).items():
            collector.collect(quantizer.watched[entry].encode(), values)
    ranges = quantizer.observed_ranges() if collector is None else quantizer.listed(collector)
    return quantizer.quantized(ranges)
