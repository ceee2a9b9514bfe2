"""A bar for each row: addback's speed as a multiple of the fastest peer's."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from tools.benchmark.job import BenchmarkError
from tools.benchmark.report import Report, fastest_peer, setting

AHEAD, BEHIND, INK = "#2b6cb0", "#a0aec0", "#2d3748"
TIMES = "\N{MULTIPLICATION SIGN}"


def draw(report: Report, path: Path) -> None:
    bars = {name: peer for name, row in report["rows"].items() if (peer := fastest_peer(row))}
    if not bars:
        raise BenchmarkError("there is nothing to chart: no row has both addback and a peer")
    ratios = [ratio for _, ratio in bars.values()]
    # The salt and the missing date make the file depend on the figures alone.
    style: Any = {
        "font.size": 9,
        "svg.fonttype": "none",
        "svg.hashsalt": "addback",
        "text.color": INK,
    }
    with matplotlib.rc_context(style):
        figure = Figure(figsize=(6.6, 0.95 + 0.26 * len(bars)), layout="constrained")
        axes = figure.subplots()
        colors = [AHEAD if ratio >= 1 else BEHIND for ratio in ratios]
        axes.barh(list(bars), ratios, height=0.66, color=colors)
        for position, (title, ratio) in enumerate(bars.values()):
            axes.text(max(ratio, 1), position, f"  {ratio:.2f}{TIMES} {title}", va="center")
        axes.axvline(1, color=INK, linewidth=0.8, linestyle="--")
        axes.set_xlim(0, 1.45 * max(*ratios, 1))
        axes.set_ylim(len(bars) - 0.4, -0.6)
        axes.set_xticks([1], [f"1{TIMES}"])
        axes.tick_params(length=0, labelcolor=INK)
        axes.set_frame_on(False)
        figure.suptitle("Speed of addback against the fastest peer", fontweight="bold")
        figure.supxlabel(setting(report), fontsize=8)
        figure.savefig(path, format="svg", metadata={"Date": None, "Creator": None})
