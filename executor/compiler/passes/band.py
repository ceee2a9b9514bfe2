"""Running a depthwise convolution with its neighbours, a band of rows at a time.

These do little arithmetic on large images, so on their own they wait for memory.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from addback.core import _native
from addback.core.steps import Buffer, Step

# What stays in a thread's second-level cache.
IMAGE_BYTES = 256 << 10
WEIGHT_BYTES = 256 << 10
MAX_PRODUCERS = 2


def band(steps: Sequence[Step], threads: int) -> list[Step]:
    """The steps of an inference, where each chain is one step in the place of its last."""
    links = _links(steps, threads)
    producers = {reader: writer for writer, reader in links.items()}
    result: list[Step | None] = [*steps]
    for centre, step in enumerate(steps):
        if not _wants_bands(step) or result[centre] is not step:
            continue
        chain = [centre]
        while len(chain) <= MAX_PRODUCERS and (writer := producers.get(chain[0])) is not None:
            if result[writer] is not steps[writer] or not _can_join(steps, [writer, *chain]):
                break
            chain.insert(0, writer)
        reader = links.get(centre)
        # One that enlarges the image saves more at the start of the next chain.
        if reader and not _enlarges(steps[reader]) and _can_join(steps, [*chain, reader]):
            chain.append(reader)
        if len(chain) > 1:
            for position in chain:
                result[position] = None
            result[chain[-1]] = _joined([steps[position] for position in chain], threads)
    return [step for step in result if step is not None]


def _links(steps: Sequence[Step], threads: int) -> dict[int, int]:
    """From the writer to the reader of each image that is large, and that no other step touches."""
    users: dict[Buffer, list[int]] = defaultdict(list)
    for position, step in enumerate(steps):
        for buffer in step.buffers():
            users[buffer].append(position)
    links = {}
    for buffer, positions in users.items():
        if len(positions) == 2 and not buffer.is_slot and buffer.nbytes > threads * IMAGE_BYTES:
            writer, reader = (steps[position] for position in positions)
            if _has_bands(writer) and _has_bands(reader) and writer.writes == reader.reads[:1]:
                links[positions[0]] = positions[1]
    return links


def _has_bands(step: Step) -> bool:
    return isinstance(step.action, _native.Routine) and step.action.runs_in_bands


def _wants_bands(step: Step) -> bool:
    return isinstance(step.action, _native.Routine) and step.action.wants_bands


def _enlarges(step: Step) -> bool:
    return step.writes[0].spec.nbytes > step.reads[0].spec.nbytes


def _can_join(steps: Sequence[Step], chain: Sequence[int]) -> bool:
    """Whether all the weights stay in cache, and what each step reads is intact until the end."""
    if sum(steps[position].reads[1].spec.nbytes for position in chain) > WEIGHT_BYTES:
        return False
    return not any(
        written.overlaps(read)
        for position in chain
        for later in steps[position + 1 : chain[-1] + 1]
        for written in later.writes
        for read in steps[position].reads
    )


def _joined(chain: Sequence[Step], threads: int) -> Step:
    routine, reads, _ = _native.kernel(
        "bands",
        {"stages": [step.action for step in chain], "threads": threads, "bytes": IMAGE_BYTES},
        data=chain[0].reads[0],
        others=[tensor for step in chain for tensor in step.reads[1:]],
        out=chain[-1].writes[0],
    )
    return replace(
        chain[-1],
        node=", ".join(step.node for step in chain),
        op=", ".join(step.op for step in chain),
        action=routine,
        reads=tuple(reads),
        scratch=Buffer(routine.scratch_bytes),
        detail="bands",
        flops=sum(step.flops for step in chain),
    )
