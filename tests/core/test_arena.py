from itertools import combinations, pairwise

from hypothesis import given
from hypothesis import strategies as st

from addback.core.arena import ALIGNMENT, plan_arena, plan_saved
from addback.core.spec import Spec
from addback.core.steps import Buffer, Step, Tensor


def step(reads, writes, scratch=None):
    tensors = [tuple(Tensor(buffer, Spec((0,))) for buffer in side) for side in (reads, writes)]
    return Step("node", "op", "kernel", "native", (), None, print, *tensors, scratch)


@st.composite
def programs(draw):
    """A forward and a backward phase. Each step writes a new buffer and reads earlier ones."""
    sizes = st.sampled_from([0, 1, 64, 65, 128, 1000, 4096])
    buffers, steps = [Buffer(256, is_slot=True)], []
    for _ in range(draw(st.integers(1, 25))):
        reads = draw(st.lists(st.sampled_from(buffers), max_size=3))
        buffers.append(Buffer(draw(sizes)))
        steps.append(step(reads, buffers[-1:], draw(st.none() | sizes.map(Buffer))))
    split = draw(st.integers(0, len(steps)))
    return steps[:split], steps[split:]


@given(programs())
def test_buffers_that_are_alive_together_never_overlap(phases):
    forward, backward = phases
    saved, uses = plan_saved(forward, backward), {}
    arenas = [saved, *(plan_arena(steps, saved.offsets) for steps in phases)]
    for time, each in enumerate(forward + backward):
        for buffer in [tensor.buffer for tensor in each.reads + each.writes] + [each.scratch]:
            if buffer is not None and not buffer.is_slot:
                uses.setdefault(buffer, []).append(time)
    for buffer, times in uses.items():
        assert (buffer in saved.offsets) == (times[0] < len(forward) <= times[-1])
        assert sum(buffer in arena.offsets for arena in arenas) == 1
        if buffer in saved.offsets:  # a second backward reads it again
            times.append(len(forward) + len(backward))

    for offsets, nbytes in arenas:
        for buffer, offset in offsets.items():
            assert offset % ALIGNMENT == 0
            assert 0 <= offset <= nbytes - buffer.nbytes
        for a, b in combinations(offsets, 2):
            if max(uses[a][0], uses[b][0]) <= min(uses[a][-1], uses[b][-1]):
                ends = offsets[a] + a.nbytes, offsets[b] + b.nbytes
                assert max(offsets[a], offsets[b]) >= min(ends)


def test_a_chain_needs_two_buffers():
    buffers = [Buffer(1024) for _ in range(50)]
    assert plan_arena([step([a], [b]) for a, b in pairwise(buffers)]).nbytes == 2048


def test_neighbouring_holes_merge():
    small, last = [Buffer(64) for _ in range(3)], Buffer(64)
    steps = [step([], [*small, last]), step([last], [Buffer(192)])]
    assert plan_arena(steps).nbytes == 256
