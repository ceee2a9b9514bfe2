"""The entry points that take a Gluon block."""

from __future__ import annotations

import inspect
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import copy
from typing import Any

from addback.contrib.quantization._batches import Batch, CalibrationData
from addback.contrib.quantization._options import Options, as_names
from addback.contrib.quantization._quantizer import quantize
from addback.contrib.quantization._symbols import _CPU, checked_mode
from addback.core.context import Context, check_context
from addback.core.errors import BadValue
from addback.core.nesting import ABSENT
from addback.executor.symbol.creation import var
from addback.gluon.block.hybrid import HybridBlock
from addback.gluon.block.imported import SymbolBlock
from addback.ndarray.autograd import tape
from addback.ndarray.creation import zeros
from addback.ndarray.kinds import in_mode


def quantize_net_v2(
    network: HybridBlock,
    quantized_dtype: str = "auto",
    quantize_mode: str = "full",
    quantize_granularity: str = "tensor-wise",
    exclude_layers: Sequence[str] | None = None,
    exclude_layers_match: Sequence[str] | None = None,
    exclude_operators: Sequence[str] | None = None,
    calib_data: Any = None,
    data_shapes: Sequence[Any] | None = None,
    calib_mode: str | None = "none",
    num_calib_examples: int | None = None,
    ctx: Context = _CPU,
    LayerOutputCollector: Any = None,
    logger: Any = None,
) -> SymbolBlock:
    """An int8 block with the inputs and outputs of `network`. docs/int8.md has the options."""
    check_context(ctx)
    if not isinstance(network, HybridBlock):
        raise BadValue(f"network is a {type(network).__name__}, expected a HybridBlock")
    mode = checked_mode(calib_mode, LayerOutputCollector)
    options = Options(
        quantized_dtype,
        quantize_mode,
        quantize_granularity,
        as_names("exclude_layers", exclude_layers),
        as_names("exclude_layers_match", exclude_layers_match),
        as_names("exclude_operators", exclude_operators),
        logger,
        converts_inputs=True,
    )
    if calib_data is None and mode == "none":
        if not data_shapes:
            raise BadValue("without calib_data, data_shapes must give the inputs' shapes")
        blanks = [zeros(desc[1], dtype=getattr(desc, "dtype", None)) for desc in data_shapes]
        calib_data = [list(map(in_mode, blanks))]
    data = CalibrationData(calib_data, num_calib_examples)
    traced = _traced(
        network, data.first[: len(data_shapes or ()) or _input_count(network, data.first)]
    )
    inputs, graph = traced._cached_graph
    names = [str(x.name) for x in inputs]
    used = {*graph.list_inputs()}
    stored = {name: x._reduce() for name, x in network.collect_params().items() if name in used}
    batches: Iterator[Batch] = data.batches(names, ())
    symbol, args, aux = quantize(graph, stored, options, mode, batches, LayerOutputCollector)

    block = SymbolBlock(symbol, list(map(var, names)))
    block._in_format, block._out_format = traced._in_format, traced._out_format
    parameters = block.collect_params()
    parameters.setattr("grad_req", "null")
    parameters.load_dict(args | aux, ctx, cast_dtype=True, dtype_source="saved")
    return block


def quantize_net(
    network: HybridBlock,
    quantized_dtype: str = "auto",
    quantize_mode: str = "full",
    exclude_layers: Sequence[str] | None = None,
    exclude_layers_match: Sequence[str] | None = None,
    exclude_operators: Sequence[str] | None = None,
    calib_data: Any = None,
    data_shapes: Sequence[Any] | None = None,
    calib_mode: str | None = "none",
    num_calib_examples: int | None = None,
    ctx: Context = _CPU,
    logger: Any = None,
) -> SymbolBlock:
    """`quantize_net_v2` with channel-wise weights, and without a collector of one's own."""
    return quantize_net_v2(
        network,
        quantized_dtype,
        quantize_mode,
        "channel-wise",
        exclude_layers,
        exclude_layers_match,
        exclude_operators,
        calib_data,
        data_shapes,
        calib_mode,
        num_calib_examples,
        ctx,
        logger=logger,
    )


def _input_count(network: HybridBlock, batch: Sequence[Any]) -> int:
    """How many of a batch's arrays it takes. Those after them are labels."""
    if network._cached_graph:
        return sum(form != ABSENT for form in network._in_format)
    parameters = list(inspect.signature(network.hybrid_forward).parameters.values())[1:]  # after F
    named = sum(
        x.kind <= x.POSITIONAL_OR_KEYWORD and x.name not in network._reg_params for x in parameters
    )
    if len(batch) <= named or not any(x.kind is x.VAR_POSITIONAL for x in parameters):
        return named
    # Detectors take their targets as *args. In inference they ignore them, or refuse them.
    with tape.modes(recording=False, training=False), suppress(Exception):
        inputs, graph = copy(network)._get_graph(*batch)
        if {x.name for x in inputs[named:]}.intersection(graph.list_inputs()):
            return len(batch)
    return named


def _traced(network: HybridBlock, inputs: Sequence[Any]) -> HybridBlock:
    """A shallow copy that has the graph of inference, so that `network` stays as it is."""
    traced = copy(network)
    traced._clear_cached_op()
    with tape.modes(recording=False, training=False):
        traced._prepared(inputs)
    return traced
