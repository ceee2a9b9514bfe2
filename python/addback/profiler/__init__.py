"""`mx.profiler`: the time of every operator of a program, as a Chrome trace or as totals."""

from addback.core.missing import explain_missing
from addback.profiler.marks import Counter, Domain, Event, Frame, Marker, Task
from addback.profiler.recording import (
    dump,
    dump_profile,
    dumps,
    pause,
    profiler_set_config,
    profiler_set_state,
    resume,
    set_config,
    set_state,
)

__all__ = [
    "Counter",
    "Domain",
    "Event",
    "Frame",
    "Marker",
    "Task",
    "dump",
    "dump_profile",
    "dumps",
    "pause",
    "profiler_set_config",
    "profiler_set_state",
    "resume",
    "set_config",
    "set_state",
]

explain_missing(globals())
