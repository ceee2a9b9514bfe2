"""Ways to damage a file, and the limits within which its reader must answer."""

import resource
import signal
import tracemalloc
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import strategies as st

import addback as mx

CPU_SECONDS = 20  # a thousand times what any of these files needs
HEAP_BYTES = 64 << 20
ADDRESS_SPACE = 1 << 30  # on top of what the process has: threads and oneDNN reserve much
EDGES = [0, 1, 2, 3, 12, 33, 255, 2**16, 2**24, 2**29, 2**31 - 1, 2**31, 2**40, 2**63 - 1, -1, -2]


@st.composite
def damaged(draw, content):
    """`content` with a few bytes flipped, numbers replaced, or pieces dropped or repeated."""
    content = bytearray(content)
    for _ in range(draw(st.integers(1, 3))):
        if not content:
            break
        at, length = draw(st.integers(0, len(content) - 1)), draw(st.sampled_from((4, 8, 1, 24)))
        match draw(st.sampled_from(("number", "number", "bit", "drop", "repeat", "truncate"))):
            case "number":
                at, width = at - at % 4, 8 if length == 8 else 4
                number = draw(st.sampled_from(EDGES)) % 256**width
                content[at : at + width] = number.to_bytes(width, "little")
            case "bit":
                content[at] ^= 1 << draw(st.integers(0, 7))
            case "drop":
                del content[at : at + length]
            case "repeat":
                content[at:at] = content[at : at + length]
            case "truncate":
                del content[at:]
    return bytes(content)


@contextmanager
def answers_within_limits(may_exhaust_memory=False):
    """The block ends or raises MXNetError, without a hang and without a large allocation.

    With `may_exhaust_memory`, for a file that can ask for that, the refusal must only be clean.
    """
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    limits = resource.getrlimit(resource.RLIMIT_AS)
    handler = signal.signal(signal.SIGVTALRM, lambda *_: pytest.fail("the reader hangs"))
    signal.setitimer(signal.ITIMER_VIRTUAL, CPU_SECONDS)
    resource.setrlimit(resource.RLIMIT_AS, (used + ADDRESS_SPACE, limits[1]))
    tracemalloc.start()
    try:
        yield
    except mx.MXNetError as error:
        assert may_exhaust_memory or not isinstance(error, MemoryError)
    finally:
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        resource.setrlimit(resource.RLIMIT_AS, limits)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, handler)
    assert may_exhaust_memory or peak < HEAP_BYTES
