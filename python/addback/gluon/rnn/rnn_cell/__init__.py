"""The cells, under the name of the module in which MXNet has them."""

from addback.core.missing import explain_missing
from addback.gluon.rnn.rnn_cell.base import HybridRecurrentCell, RecurrentCell
from addback.gluon.rnn.rnn_cell.composite import (
    BidirectionalCell,
    HybridSequentialRNNCell,
    SequentialRNNCell,
)
from addback.gluon.rnn.rnn_cell.dense import GRUCell, LSTMCell, RNNCell
from addback.gluon.rnn.rnn_cell.modifiers import (
    DropoutCell,
    ModifierCell,
    ResidualCell,
    ZoneoutCell,
)

# Cells that users write import these.
from addback.gluon.rnn.rnn_cell.unrolling import (  # noqa: F401
    _cells_begin_state,
    _cells_state_info,
    _format_sequence,
    _get_begin_state,
    _mask_sequence_variable_length,
    _reverse_sequences,
)

__all__ = [
    "BidirectionalCell",
    "DropoutCell",
    "GRUCell",
    "HybridRecurrentCell",
    "HybridSequentialRNNCell",
    "LSTMCell",
    "ModifierCell",
    "RNNCell",
    "RecurrentCell",
    "ResidualCell",
    "SequentialRNNCell",
    "ZoneoutCell",
]

explain_missing(globals())
