import pytest
from hypothesis import HealthCheck, settings

from addback.core.cache import clear_caches

# The same examples on every run, and no verdict that depends on the machine's speed.
settings.register_profile(
    "repeatable", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.register_profile(
    "soak", settings.get_profile("repeatable"), derandomize=False, max_examples=400, print_blob=True
)
settings.load_profile("repeatable")


@pytest.fixture(autouse=True)
def own_functions():
    """Tests patch passes and kernels and damage plans, which must not reach another test."""
    clear_caches()
