"""The entry points that take a symbol and its parameters."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any

from addback.contrib.quantization._batches import Batch, CalibrationData
from addback.contrib.quantization._options import Options, as_names
from addback.contrib.quantization._quantizer import Model, Params, Quantizer, quantize
from addback.contrib.quantization._ranges import Collector
from addback.core.context import Context, check_context, cpu
from addback.core.errors import BadValue, check_choice
from addback.executor.symbol.creation import load
from addback.executor.symbol.symbol import Symbol
from addback.ndarray.array import NDArray

_CPU = cpu()


def quantize_model(
    sym: Symbol | str,
    arg_params: Mapping[str, NDArray],
    aux_params: Mapping[str, NDArray],
    data_names: Sequence[str] = ("data",),
    label_names: Sequence[str] | None = ("softmax_label",),
    ctx: Context = _CPU,
    excluded_sym_names: Sequence[str] | None = None,
    excluded_op_names: Sequence[str] | None = None,
    calib_mode: str | None = "entropy",
    calib_data: Any = None,
    num_calib_examples: int | None = None,
    quantized_dtype: str = "int8",
    quantize_mode: str = "smart",
    quantize_granularity: str = "tensor-wise",
    logger: Any = None,
) -> Model:
    """An int8 symbol with its arguments and auxiliary states. docs/int8.md has the options."""
    check_context(ctx)
    mode = _as_mode(calib_mode)
    options = Options(
        quantized_dtype,
        quantize_mode,
        quantize_granularity,
        excluded_names=as_names("excluded_sym_names", excluded_sym_names),
        excluded_operators=as_names("excluded_op_names", excluded_op_names),
        logger=logger,
    )
    batches: Iterator[Batch] = iter(())
    if mode != "none":
        names = as_names("data_names", data_names), as_names("label_names", label_names)
        batches = CalibrationData(calib_data, num_calib_examples).batches(*names)
    return quantize(_as_symbol(sym), _joined(arg_params, aux_params), options, mode, batches)


# In MXNet only this one fuses layers.
quantize_model_mkldnn = quantize_model


def quantize_graph(
    sym: Symbol | str,
    arg_params: Mapping[str, NDArray],
    aux_params: Mapping[str, NDArray],
    ctx: Context = _CPU,
    excluded_sym_names: Sequence[str] | None = None,
    excluded_op_names: Sequence[str] | None = None,
    calib_mode: str | None = "entropy",
    quantized_dtype: str = "int8",
    quantize_mode: str = "full",
    quantize_granularity: str = "tensor-wise",
    LayerOutputCollector: Any = None,
    logger: Any = None,
) -> tuple[Symbol, Params, Params, Any]:
    """An uncalibrated int8 model, and a collector for `calib_graph`.

    Run the float32 graph with `set_monitor_callback(collector.collect, monitor_all=True)`.
    """
    check_context(ctx)
    mode = checked_mode(calib_mode, LayerOutputCollector)
    options = Options(
        quantized_dtype,
        quantize_mode,
        quantize_granularity,
        excluded_names=as_names("excluded_sym_names", excluded_sym_names),
        excluded_operators=as_names("excluded_op_names", excluded_op_names),
        logger=logger,
    )
    stored = _joined(arg_params, aux_params)
    quantizer = Quantizer(_as_symbol(sym), stored, options, mode != "none", {})
    symbol, args, aux = quantizer.quantized({})
    vars(symbol)["_quantizer"] = quantizer
    collector = LayerOutputCollector
    if mode in ("naive", "entropy"):
        collector = Collector(quantizer.watched.values(), counts=mode == "entropy")
    return symbol, args, aux, collector


def calib_graph(
    qsym: Symbol,
    arg_params: Mapping[str, NDArray],
    aux_params: Mapping[str, NDArray],
    collector: Any,
    calib_mode: str | None = "entropy",
    quantized_dtype: str = "int8",
    logger: Any = logging,
) -> Model:
    """The model of `quantize_graph`, in the ranges that its collector has gathered.

    With "entropy", `quantized_dtype` says for which codes to clip the graph's inputs.
    """
    mode = _as_mode(calib_mode, "customize")
    check_choice("quantized_dtype", quantized_dtype, ("auto", "int8", "uint8"))
    if not hasattr(qsym, "_quantizer"):
        raise BadValue("qsym must be the very symbol that quantize_graph returned")
    quantizer: Quantizer = copy(vars(qsym)["_quantizer"])
    given = _joined(arg_params, aux_params)
    quantizer.stored = {name: given.get(name, x) for name, x in quantizer.stored.items()}
    quantizer.options = replace(quantizer.options, logger=logger)
    if mode == "none":
        return quantizer.quantized({})
    if mode != "entropy":
        _check_collector(collector)
        return quantizer.quantized(quantizer.listed(collector))
    if not (isinstance(collector, Collector) and collector.counts):
        raise BadValue("calib_mode 'entropy' needs the collector that quantize_graph made for it")
    return quantizer.quantized(quantizer.collected(collector, quantized_dtype))


def checked_mode(calib_mode: str | None, collector: Any) -> str:
    """A `calib_mode` that goes with `LayerOutputCollector`."""
    mode = _as_mode(calib_mode, "customize")
    if mode == "customize":
        _check_collector(collector)
    elif collector is not None:
        raise BadValue(f"LayerOutputCollector needs calib_mode 'customize', not {mode!r}")
    return mode


def _as_mode(calib_mode: str | None, *other_modes: str) -> str:
    mode = calib_mode or "none"
    check_choice("calib_mode", mode, ("none", "naive", "entropy", *other_modes))
    return mode


def _check_collector(collector: Any) -> None:
    if not hasattr(collector, "min_max_dict"):
        raise BadValue(f"the collector is {collector!r}, expected an object with a min_max_dict")


def _as_symbol(sym: Symbol | str) -> Symbol:
    return sym if isinstance(sym, Symbol) else load(sym)


def _joined(arg_params: Any, aux_params: Any) -> Params:
    for name, params in ("arg_params", arg_params), ("aux_params", aux_params or {}):
        if not isinstance(params, Mapping) or not all(
            isinstance(x, NDArray) for x in params.values()
        ):
            raise BadValue(f"{name} must be a dict of NDArrays")
    return {**arg_params, **(aux_params or {})}
