"""The cells, under the name of the module in which MXNet has them."""

from addback.rnn.rnn_cell.base import BaseRNNCell, RNNParams
from addback.rnn.rnn_cell.composite import BidirectionalCell, SequentialRNNCell
from addback.rnn.rnn_cell.convolutional import (
    BaseConvRNNCell,
    ConvGRUCell,
    ConvLSTMCell,
    ConvRNNCell,
)
from addback.rnn.rnn_cell.dense import GRUCell, LSTMCell, RNNCell
from addback.rnn.rnn_cell.fused import FusedRNNCell
from addback.rnn.rnn_cell.modifiers import DropoutCell, ModifierCell, ResidualCell, ZoneoutCell

__all__ = [
    "BaseConvRNNCell",
    "BaseRNNCell",
    "BidirectionalCell",
    "ConvGRUCell",
    "ConvLSTMCell",
    "ConvRNNCell",
    "DropoutCell",
    "FusedRNNCell",
    "GRUCell",
    "LSTMCell",
    "ModifierCell",
    "RNNCell",
    "RNNParams",
    "ResidualCell",
    "SequentialRNNCell",
    "ZoneoutCell",
]
