"""A plan as an SVG picture: a box for each step, from the top down, and an arrow for each value."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, tostring

from addback._support.printing import printable
from addback.core.requests import OpReq
from addback.core.steps import Buffer, Step, Tensor
from addback.executor.plan import Plan, describe_result
from addback.executor.profile import Profile

_COLOURS = {"native": "#a8dcc0", "onednn": "#a9cdec", "numpy": "#f7c08a"}
_MARGIN, _LEGEND, _PITCH, _HEIGHT, _LANE = 16, 52, 60, 42, 10
_CHARACTER = 7.3  # the width of one, in a monospace font of 12 pixels


def draw(plan: Plan, profile: Profile | None = None) -> bytes:
    captions = [_caption(number, step) for number, step in enumerate(plan.steps)]
    for caption, timing in zip(captions, profile.timings if profile else ()):
        caption[0] += f"  {timing.seconds * 1e3:.3f} ms"
    width = 16 + round(_CHARACTER * max([64, *(len(line) for c in captions for line in c)]))
    edges = dependencies(plan.steps)
    lanes = _lanes([(source, target) for source, target in edges if target > source + 1])
    right = _MARGIN + width
    svg = Element(
        "svg",
        {"font-family": "monospace", "font-size": "12"},
        xmlns="http://www.w3.org/2000/svg",
        width=str(right + _LANE * (max(lanes.values(), default=0) + 2) + _MARGIN),
        height=str(_top(len(plan.steps))),
    )
    _add(svg, "rect", width="100%", height="100%", fill="white")
    arrow = _add(
        svg, "marker", id="arrow", markerWidth=6, markerHeight=6, refX=6, refY=3, orient="auto"
    )
    _add(arrow, "path", d="M0 0L6 3L0 6z", fill="#444")
    for index, (library, colour) in enumerate(_COLOURS.items()):
        _add(svg, "rect", x=_MARGIN + 80 * index, y=_MARGIN, width=14, height=14, fill=colour)
        _add(svg, "text", x=_MARGIN + 80 * index + 20, y=_MARGIN + 11).text = library
    _add(svg, "text", x=_MARGIN + 240, y=_MARGIN + 11).text = "dashed: reorder, cast, copy, add"
    for number, (step, caption) in enumerate(zip(plan.steps, captions)):
        _box(_add(svg, "g", id=f"step{number}"), step, caption, _top(number), width)
    for source, target in edges:
        if (source, target) in lanes:
            lane = right + _LANE * (lanes[source, target] + 2)
            route = f"M{right} {_top(source) + 30}H{lane}V{_top(target) + 12}H{right}"
        else:
            route = f"M{_MARGIN + width // 2} {_top(source) + _HEIGHT}V{_top(target)}"
        _add(svg, "path", d=route, fill="none", stroke="#444", marker_end="url(#arrow)")
    picture: bytes = tostring(svg, encoding="utf-8", xml_declaration=True)
    return picture


def dependencies(steps: Sequence[Step]) -> list[tuple[int, int]]:
    """Pairs of steps, of which the second uses what the first left."""
    writers: dict[Buffer, dict[Tensor, int]] = defaultdict(dict)  # of each part of a buffer
    edges = set()
    for number, step in enumerate(steps):
        adds = step.kind == "add_back" or OpReq.kAddTo in step.reqs
        used = step.reads + step.writes if adds else step.reads
        edges |= {
            (i, number) for x in used for part, i in writers[x.buffer].items() if x.overlaps(part)
        }
        for tensor in step.writes:
            if tensor.spec.is_dense and tensor.spec.nbytes == tensor.buffer.nbytes:
                writers[tensor.buffer].clear()
            writers[tensor.buffer][tensor] = number
        if not step.writes:  # it refreshes packed weights, which live outside the plan
            later = (i for i in range(number + 1, len(steps)) if steps[i].kind == "kernel")
            edges.add((number, next(later, number)))
    return sorted((source, target) for source, target in edges if source != target)


def _lanes(edges: Sequence[tuple[int, int]]) -> dict[tuple[int, int], int]:
    """For each edge, the innermost vertical line that is free. Those of one source share theirs."""
    last_target = dict(edges)
    busy_until: dict[int, int] = {}
    lane_of = {}
    for source, target in last_target.items():
        lane = next((n for n, end in busy_until.items() if end <= source), len(busy_until))
        busy_until[lane], lane_of[source] = target, lane
    return {edge: lane_of[edge[0]] for edge in edges}


def _caption(number: int, step: Step) -> list[str]:
    reqs = " ".join(req.name for req in step.reqs)
    facts = step.kind, step.library, reqs, describe_result(step) or printable(step.detail)
    return [f"{number}  {printable(step.node)}  {printable(step.op)}", "  ".join(facts)]


def _box(group: Element, step: Step, caption: Sequence[str], top: int, width: int) -> None:
    _add(group, "title").text = printable(step.reason or step.detail)
    dashes = "none" if step.kind == "kernel" else "5 3"
    look = {"fill": _COLOURS[step.library], "stroke": "#444", "stroke_dasharray": dashes}
    _add(group, "rect", x=_MARGIN, y=top, width=width, height=_HEIGHT, rx=6, **look)
    _add(group, "text", x=_MARGIN + 8, y=top + 17, font_weight="bold").text = caption[0]
    _add(group, "text", x=_MARGIN + 8, y=top + 33).text = caption[1]


def _top(number: int) -> int:
    return _LEGEND + _PITCH * number


def _add(parent: Element, tag: str, **attributes: object) -> Element:
    return SubElement(parent, tag, {k.replace("_", "-"): str(v) for k, v in attributes.items()})
