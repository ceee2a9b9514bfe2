"""The parts of tools/benchmark.py.

Workers run in the peers' Pythons, so `worker` and all that it imports must load without addback.
"""
