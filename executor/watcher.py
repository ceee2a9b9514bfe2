"""Who looks at the inner values of an executor's forward, and at which."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from addback.executor.nodes.node import Entry, Node, output_entries, output_names
from addback.ndarray.array import NDArray
from addback.ops.operator import Op

# MXNet's monitors call a lone input "input0", and "data" only in these operators.
_SHOW_DATA = frozenset(
    """Dropout GridGenerator L2Normalization LRN LeakyReLU MakeLoss Pad Pooling Pooling_v1
    SequenceLast SequenceMask SequenceReverse SliceChannel SwapAxis _contrib_BilinearResize2D
    _contrib_MultiBoxPrior _contrib_index_array _contrib_quadratic _histogram _image_to_tensor
    _ravel_multi_index _split_v2 _unravel_index all_finite col2im depth_to_space diag im2col
    log_softmax moments repeat reverse softmax space_to_depth squeeze tile""".split()  # noqa: SIM905
)


class Watcher(NamedTuple):
    select: Callable[[Sequence[Node]], list[tuple[str, Entry]]]
    report: Callable[[Any, list[tuple[str, NDArray]]], None]  # with the executor first
    is_active: Callable[[], bool]

    @staticmethod
    def calling(callback: Callable[[bytes, NDArray], Any], monitor_all: bool) -> Watcher:
        def report(_: Any, arrays: list[tuple[str, NDArray]]) -> None:
            for name, array in arrays:
                callback(name.encode(), array.copy())

        select = partial(named_values, with_inputs=monitor_all, with_variables=monitor_all)
        return Watcher(select, report, lambda: True)


def named_values(
    nodes: Sequence[Node], with_inputs: bool, with_variables: bool = False
) -> list[tuple[str, Entry]]:
    """Each operator's outputs, after its inputs. A variable may come under its own name too."""
    named: list[tuple[str, Entry]] = []
    for node in nodes:
        if node.op is None:
            continue
        for role, entry in zip(_roles(node.op), node.inputs) if with_inputs else ():
            if with_variables and entry.node.op is None:
                named.append((entry.node.name, entry))
            named.append((f"{node.name}_{role}", entry))
        entries = output_entries(node)
        named += zip(output_names(entries), entries)
    return named


def _roles(op: Op) -> Sequence[str]:
    names = op.input_names()
    is_numbered = names == ("data",) and not op.is_open and op.name not in _SHOW_DATA
    return ["input0"] if is_numbered else names
