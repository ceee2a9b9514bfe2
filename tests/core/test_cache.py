import weakref

import pytest

from addback.core import cache
from addback.core.cache import Cache


class Value:
    def __init__(self, nbytes):
        self.nbytes = nbytes


def get(where, key, nbytes=10):
    return where.get(key, lambda: Value(nbytes), lambda value: value.nbytes)


@pytest.fixture(autouse=True)
def small_budget(monkeypatch):
    monkeypatch.setattr(cache, "BUDGET", 100)


def test_caches_share_the_budget_and_drop_what_was_used_least_recently():
    first, second = Cache(), Cache()
    values = [weakref.ref(get(first, key)) for key in range(10)]
    assert get(first, 0) is values[0]()
    get(second, 0, nbytes=25)
    assert [key for key, value in enumerate(values) if value() is None] == [1, 2, 3]


def test_a_value_over_the_budget_stays_until_the_next_miss():
    only = Cache()
    huge = weakref.ref(get(only, "huge", 1000))
    assert get(only, "huge") is huge()
    get(only, "small")
    assert huge() is None


def test_values_go_with_their_cache():
    short_lived = Cache()
    value = weakref.ref(get(short_lived, 0))
    assert value() is not None
    del short_lived
    assert value() is None
