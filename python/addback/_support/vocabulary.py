"""Numbering tokens, for `mx.contrib.text` and for the text datasets of Gluon."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from addback.core.errors import BadAssumption, BadValue


class Vocabulary:
    """Index 0 is `unknown_token`. Then come `reserved_tokens`, and those of `counter`.

    Of these it takes the `most_freq_count` most frequent that come at least `min_freq` times.
    Equally frequent ones are sorted.
    """

    def __init__(
        self,
        counter: Mapping[Any, int] | None = None,
        most_freq_count: int | None = None,
        min_freq: int = 1,
        unknown_token: Any = "<unk>",
        reserved_tokens: Sequence[Any] | None = None,
    ) -> None:
        special = [unknown_token, *(reserved_tokens or ())]
        if min_freq < 1:
            raise BadAssumption(f"min_freq is {min_freq}, expected at least 1")
        if len(set(special)) < len(special):
            raise BadAssumption(
                "reserved_tokens must differ from each other and from unknown_token"
            )
        self.unknown_token = unknown_token
        self.reserved_tokens = None if reserved_tokens is None else list(reserved_tokens)
        ranked = sorted((-n, token) for token, n in (counter or {}).items() if n >= min_freq)
        frequent = [token for _, token in ranked if token not in special]
        self._number(special + frequent[:most_freq_count])

    def __len__(self) -> int:
        return len(self.idx_to_token)

    def to_indices(self, tokens: Any) -> Any:
        """The index of a token, or those of a list."""
        if isinstance(tokens, list):
            return [self.token_to_idx.get(token, 0) for token in tokens]
        return self.token_to_idx.get(tokens, 0)

    def to_tokens(self, indices: Any) -> Any:
        """The token of an index, or those of a list."""
        if isinstance(indices, list):
            return list(map(self.to_tokens, indices))
        if not hasattr(indices, "__index__") or not 0 <= indices < len(self):
            raise BadValue(f"the index is {indices!r}, expected an integer below {len(self)}")
        return self.idx_to_token[indices]

    def _number(self, tokens: Iterable[Any]) -> None:
        self.idx_to_token = list(tokens)
        self.token_to_idx = {token: index for index, token in enumerate(self.idx_to_token)}
