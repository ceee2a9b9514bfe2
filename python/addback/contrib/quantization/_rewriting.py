"""From a float32 graph to a quantized one, given what `Selection` chose.

Each value has up to two forms, floats and codes, and each is made when it is first read. The floats
keep the name of their node, so the graph's outputs keep theirs.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from addback._support.graph_roles import label_names
from addback.contrib.quantization._nodes import chain_node, new_node
from addback.contrib.quantization._options import Options
from addback.contrib.quantization._parameters import Parameters, declaring
from addback.contrib.quantization._ranges import Range
from addback.contrib.quantization._selection import CODED_FORMS, Chain, Selection, is_relu
from addback.executor.nodes.node import Entry, Node, output_entries, output_names
from addback.executor.nodes.propagation import listing
from addback.ndarray.array import NDArray
from addback.ops.definitions.linalg.dense import FullyConnected
from addback.ops.definitions.quantized.partitions import is_never_negative

Codes = Sequence[Entry]  # the codes, and the two ends of their range


def rewritten(
    selection: Selection,
    stored: Mapping[str, NDArray],
    ranges: Mapping[Entry, Range],
    options: Options,
) -> tuple[list[Entry], dict[str, NDArray]]:
    """The new heads, and arrays for their variables. Absent ranges are found at run time."""
    rewriter = _Rewriter(selection, stored, ranges, options)
    for node in selection.nodes:
        rewriter.add(node)
    if signed := rewriter.not_unsigned:
        options.warn(f"{listing(signed)} may be negative, and so get int8 in place of uint8")
    return [rewriter.floats(head) for head in selection.heads], rewriter.parameters.arrays


class _Rewriter:
    def __init__(
        self,
        selection: Selection,
        stored: Mapping[str, NDArray],
        ranges: Mapping[Entry, Range],
        options: Options,
    ) -> None:
        self._selection, self._ranges, self._options = selection, ranges, options
        self._declared = stored.keys() - label_names(selection.nodes, selection.heads)
        self.parameters = Parameters(stored, [node.name for node in selection.nodes])
        self.not_unsigned: list[str] = []
        self._floats: dict[Entry, Entry] = {}
        self._codes: dict[Entry, Codes] = {}
        self._never_negative: set[Entry] = set()
        # Their dtype no longer follows that of the graph's inputs.
        self._after_parameters = {x for x in selection.nodes if not x.op and x.name in stored}

    def add(self, node: Node) -> None:
        if any(x.node in self._after_parameters for x in node.inputs):
            self._after_parameters.add(node)
        if _gives_no_negatives(node, self._never_negative):
            self._never_negative.add(Entry(node))
        if chain := self._selection.chains.get(node):
            self._add_chain(chain, Entry(node))
        elif node in self._selection.carriers:
            self._add_carrier(node)
        elif node not in self._selection.chained:
            copy = replace(
                node, attrs=dict(node.attrs), inputs=tuple(map(self.floats, node.inputs))
            )
            if node.op is None and node.name in self._declared:
                copy.attrs |= declaring(self.parameters.arrays[node.name])
            self._floats.update(zip(output_entries(node), output_entries(copy)))

    def floats(self, entry: Entry) -> Entry:
        if entry not in self._floats:
            node = new_node("_contrib_dequantize", entry.node.name, {}, self._codes[entry])
            self._floats[entry] = Entry(node)
        return self._floats[entry]

    def codes(self, entry: Entry) -> Codes:
        if entry not in self._codes:
            (name,) = output_names([entry])
            attrs = {"out_type": self._out_type(entry, name), **self._calibration(entry)}
            source = self._floats[entry]
            if self._options.converts_inputs and entry.node not in self._after_parameters:
                source = Entry(new_node("Cast", f"{name}_numbers", {"dtype": "float32"}, [source]))
            node = new_node("_contrib_quantize_v2", f"{name}_quantize", attrs, [source])
            self._codes[entry] = output_entries(node)
        return self._codes[entry]

    def _out_type(self, entry: Entry, name: str) -> str:
        """The caller chooses for the graph's inputs. "auto" reads the calibrated range."""
        dtype, found = "auto" if entry.node.op else self._options.dtype, self._ranges.get(entry)
        if dtype == "uint8" and not (found and found[0] >= 0):
            self.not_unsigned.append(name)
            return "int8"
        if found or dtype == "int8":
            return dtype
        return "uint8" if entry in self._never_negative else "int8"

    def _calibration(self, entry: Entry) -> dict[str, str]:
        found, chain = self._ranges.get(entry), self._selection.chains.get(entry.node)
        if chain and chain.ceiling:
            found = 0.0, min(max(map(abs, found or [chain.ceiling])), chain.ceiling)
        ends = zip(("min", "max"), found or ())
        return {f"{end}_calib_range": repr(value) for end, value in ends}

    def _add_carrier(self, node: Node) -> None:
        assert node.op is not None
        operator, attrs = CODED_FORMS.get(node.op.name), node.attrs
        if operator is None:
            operator, attrs = "_contrib_quantized_act", {"act_type": "relu"}
        inputs = _codes_first([self.codes(x) for x in node.inputs])
        coded = new_node(operator, f"quantized_{node.name}", attrs, inputs)
        self._codes[Entry(node)] = output_entries(coded)

    def _add_chain(self, chain: Chain, end: Entry) -> None:
        name, attrs, inputs = end.node.name, self._calibration(end), self._inputs(chain)
        is_calibrated, is_dense = bool(attrs), isinstance(chain.layer.op, FullyConnected)
        if is_dense and self._options.granularity == "channel-wise":
            attrs["channel_wise_quantize"] = "true"
        if is_dense and not is_calibrated:
            attrs["enable_float_output"] = "true"
            self._floats[end] = Entry(chain_node(chain, name, attrs, inputs))
            return
        results = output_entries(chain_node(chain, f"quantized_{name}", attrs, inputs))
        if not is_calibrated:  # also on the way to floats: MXNet cannot dequantize int32
            narrow = {"out_type": self._out_type(end, name)}
            node = new_node("_contrib_requantize", f"{name}_requantize", narrow, results)
            results = output_entries(node)
        self._codes[end] = results

    def _inputs(self, chain: Chain) -> list[Entry]:
        data, *addend = map(self.codes, chain.operands)
        is_dense = isinstance(chain.layer.op, FullyConnected)
        if is_dense and self._options.granularity == "tensor-wise":
            return _codes_first([data, *self.parameters.by_tensor(chain.layer)])
        first, *rest = _codes_first([data, *addend])
        return [first, *self.parameters.by_filter(chain), *rest]


def _codes_first(operands: Sequence[Codes]) -> list[Entry]:
    return [x[0] for x in operands] + [end for x in operands for end in x[1:]]


def _gives_no_negatives(node: Node, never_negative: set[Entry]) -> bool:
    op: Any = node.op
    if op is None:
        return False
    keeps_signs = op.is_view or op.name in (*CODED_FORMS, "Dropout", "elemwise_add")
    return (
        is_relu(op)
        or is_never_negative(op)
        or (keeps_signs and never_negative.issuperset(node.inputs))
    )
