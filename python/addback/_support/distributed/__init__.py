"""Synchronous data-parallel training on MPI. Users reach it through `mx.kv` and `mx.mod`."""
