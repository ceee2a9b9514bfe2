"""Checkpoints with unpacked weights, which fused cells and single ones can both load."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from addback import callback, model, symbol
from addback._formats.parameter_files import Params
from addback.core.files import FilePath
from addback.ndarray.array import NDArray
from addback.rnn.rnn_cell import BaseRNNCell
from addback.symbol import Symbol


def save_rnn_checkpoint(
    cells: Any,
    prefix: FilePath,
    epoch: int,
    symbol: Symbol | None,
    arg_params: Mapping[str, NDArray],
    aux_params: Mapping[str, NDArray],
) -> None:
    """`mx.model.save_checkpoint`, with the weights of a cell or a list of cells unpacked."""
    for cell in _listed(cells):
        arg_params = cell.unpack_weights(arg_params)
    model.save_checkpoint(prefix, epoch, symbol, arg_params, aux_params)


def load_rnn_checkpoint(cells: Any, prefix: FilePath, epoch: int) -> tuple[Symbol, Params, Params]:
    """`mx.model.load_checkpoint`, with the weights packed for these cells."""
    graph, arg_params, aux_params = model.load_checkpoint(prefix, epoch)
    for cell in _listed(cells):
        arg_params = cell.pack_weights(arg_params)
    return graph, arg_params, aux_params


def do_rnn_checkpoint(cells: Any, prefix: FilePath, period: int = 1) -> Callable[..., None]:
    """An `epoch_end_callback` that calls `save_rnn_checkpoint` every `period` epochs."""

    def save(epoch: int, sym: Any = None, arg: Any = None, aux: Any = None) -> None:
        if callback._is_due(epoch, period):
            save_rnn_checkpoint(cells, prefix, epoch + 1, sym, arg, aux)

    return save


def rnn_unroll(
    cell: BaseRNNCell,
    length: int,
    inputs: Any = None,
    begin_state: Any = None,
    input_prefix: str = "",
    layout: str = "NTC",
) -> tuple[Any, list[Any]]:
    """`cell.unroll`. Without `inputs`, each step reads a variable of its own."""
    if inputs is None:
        inputs = [symbol.var(f"{input_prefix}t{step}_data") for step in range(length)]
    return cell.unroll(length, inputs, begin_state, layout)


def _listed(cells: Any) -> list[BaseRNNCell]:
    return [cells] if isinstance(cells, BaseRNNCell) else list(cells)
