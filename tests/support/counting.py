"""Counting what the product compiles and runs, so that tests of cost need no clock."""

from contextlib import contextmanager
from unittest import mock

from addback.executor import blueprint
from addback.ops.lowering import cache


@contextmanager
def counted_compilations():
    """A mock whose `call_count` is the number of functions that were compiled inside."""
    with mock.patch.object(blueprint, "Function", wraps=blueprint.Function) as spy:
        yield spy


@contextmanager
def imperative_steps():
    """A list that receives the steps of every call inside. None of them is served by the cache."""
    steps, assemble = [], cache.assemble

    def noting(own, *arguments):
        steps.extend(own)
        return assemble(own, *arguments)

    cache.CALLS.clear()
    with mock.patch.multiple(cache, assemble=noting, CAPACITY=0):
        yield steps
