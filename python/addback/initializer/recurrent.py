"""Initializers for the gates of recurrent layers."""

from __future__ import annotations

import numpy as np

from addback._support.recurrent.packing import Packing
from addback.core.errors import BadValue
from addback.initializer.base import InitDesc, Initializer, create, register
from addback.ndarray import NDArray, zeros


@register
class LSTMBias(Initializer):
    """Zeros, but `forget_bias` for the forget gate: the second quarter of an LSTM's bias."""

    def __init__(self, forget_bias: float = 1.0) -> None:
        super().__init__(forget_bias=forget_bias)
        self.forget_bias = forget_bias

    def _init_weight(self, name: str, arr: NDArray) -> None:
        hidden = len(arr) // 4
        arr[:] = 0
        arr[hidden : 2 * hidden] = self.forget_bias


@register
class FusedRNN(Initializer):
    """Fills the flat parameters of `mx.sym.RNN` gate by gate with `init`.

    If `init` is None, the network's initializer is used. LSTM forget gates get `forget_bias`.
    """

    def __init__(
        self,
        init: Initializer | str | None,
        num_hidden: int,
        num_layers: int,
        mode: str,
        bidirectional: bool = False,
        forget_bias: float = 1.0,
    ) -> None:
        self._packing = Packing(mode, num_hidden, num_layers, bidirectional)
        self._init = None if init is None else create(init)
        super().__init__(
            init=None if self._init is None else self._init.dumps(),
            num_hidden=num_hidden,
            num_layers=num_layers,
            mode=mode,
            bidirectional=bidirectional,
            forget_bias=forget_bias,
        )
        self._forget_bias = forget_bias

    def _init_weight(self, name: str, arr: NDArray) -> None:
        init = self._init or getattr(name, "global_init", None)
        if init is None or init is self:
            raise BadValue("FusedRNN needs init, unless the network has another initializer")
        pieces = []
        for piece_name, shape in self._packing.pieces(self._packing.input_size(arr.size)):
            piece = zeros(shape, dtype=arr.dtype)
            if piece_name.endswith("_f_bias"):
                piece[:] = self._forget_bias
            else:
                init(InitDesc(piece_name), piece)
            pieces.append(piece.asnumpy().ravel())
        arr[:] = np.concatenate(pieces)
