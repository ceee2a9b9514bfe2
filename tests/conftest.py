import random
import time

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis.internal.conjecture import engine

import addback.executor  # noqa: F401 (registers every operator, for the tests that list them)
from addback.core.cache import clear_caches

# The same examples on every run, and no verdict that depends on the machine's speed.
settings.register_profile(
    "repeatable", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.register_profile(
    "soak",
    settings.get_profile("repeatable"),
    derandomize=False,
    max_examples=400,
    print_blob=True,
    phases=[Phase.explicit, Phase.generate, Phase.shrink],
)
settings.load_profile("repeatable")


def pytest_addoption(parser):
    parser.addoption("--until", type=float, help="shuffle, and start no test after this Unix time")
    parser.addoption("--trail", help="a file that gets each drawn kernel call before it runs")


def pytest_collection_modifyitems(config, items):
    if config.option.until:
        random.shuffle(items)  # or the time would always run out before the same tests
        engine.MAX_SHRINKING_SECONDS = 30


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session):
    if not (until := session.config.option.until) or session.testsfailed:
        return None
    for item in session.items:
        item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
        if time.time() > until:
            break
    return True


@pytest.fixture(autouse=True)
def own_functions():
    """Tests patch passes and kernels and damage plans, which must not reach another test."""
    clear_caches()
