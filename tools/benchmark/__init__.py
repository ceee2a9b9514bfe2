"""Timing addback beside its peers.

Workers run in the peers' Pythons, so `worker` and all that it imports must load without addback.
"""
