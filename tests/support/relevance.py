"""Keeping a property test from passing because none of its examples reached what it is about."""

from functools import wraps

_reached = []


def note_relevant(is_relevant):
    """Called once by each example of a test under `relevant_in`."""
    _reached.append(bool(is_relevant))


def relevant_in(share):
    """Fail the test unless at least this share of its examples was relevant. It goes outermost."""

    def decorate(test):
        @wraps(test)
        def counting(*args, **kwargs):
            _reached.clear()
            test(*args, **kwargs)
            assert sum(_reached) >= max(share * len(_reached), 1), _reached

        return counting

    return decorate
