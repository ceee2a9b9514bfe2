"""The figures of a run, as `--json` saves them and as Markdown."""

from __future__ import annotations

from typing import TypedDict

from tools.benchmark.engines import TITLES
from tools.benchmark.limits import Limit
from tools.benchmark.measure import Row


class Report(TypedDict):
    cpu: str
    threads: int
    rounds: int
    inputs: str
    versions: dict[str, str]
    rows: dict[str, Row]
    limits: list[Limit]


def fastest_peer(row: Row) -> tuple[str, float] | None:
    """Its title, and its time divided by addback's."""
    times = {engine: figure["milliseconds"] for engine, figure in row["figures"].items()}
    own = times.pop("addback", None)
    if own is None or not times:
        return None
    peer = min(times, key=times.__getitem__)
    return TITLES[peer], times[peer] / own


def setting(report: Report) -> str:
    return f"{report['cpu']}, threads: {report['threads']}, {report['inputs']}"


def table(header: list[str], rows: list[list[str]]) -> str:
    rule = [":--", *["--:"] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [header, rule, *rows])


def row_sections(rows: dict[str, Row], engines: list[str]) -> list[str]:
    times, peaks, notes = [], [], []
    for name, row in rows.items():
        figures, peer = [row["figures"].get(engine) for engine in engines], fastest_peer(row)
        ratio = f"{peer[1]:.2f} ({peer[0]})" if peer else "-"
        times.append([name, *(f"{x['milliseconds']:.2f}" if x else "-" for x in figures), ratio])
        peaks.append([name, *(f"{x['peak_mib']:.0f}" if x else "-" for x in figures)])
        for verb, reasons in (("skipped", row["skipped"]), ("FAILED", row["failed"])):
            notes += [f"- {name}, {TITLES[k]} {verb}: {why}" for k, why in reasons.items()]
    titles = [TITLES[engine] for engine in engines]
    return [
        table(["Time, ms", *titles, "Fastest peer / addback"], times),
        table(["Peak memory, MiB", *titles], peaks),
        "\n".join(notes),
    ]


def limit_cells(limit: Limit) -> list[str]:
    sides = [f"{side} {time:.1f} ms" for side, time in limit["milliseconds"].items()]
    if len(sides) == 1:
        return [limit["name"], *sides, "not found", "-", f"{limit['bound']:g}"]
    own, baseline = limit["milliseconds"].values()
    return [limit["name"], *sides, f"{own / baseline:.2f}", f"{limit['bound']:g}"]


def markdown(report: Report) -> str:
    versions = ", ".join(f"{TITLES[k]} {version}" for k, version in report["versions"].items())
    sections = [f"{setting(report)}. Medians, most rounds: {report['rounds']}.\n{versions}."]
    if report["rows"]:
        sections += row_sections(report["rows"], list(report["versions"]))
    if report["limits"]:
        header = ["Cost", "Time", "Baseline", "Ratio", "Limit"]
        sections.append(table(header, [limit_cells(limit) for limit in report["limits"]]))
    return "\n\n".join(filter(None, sections))
