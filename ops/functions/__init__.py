"""Operators as the functions that users call, made in one way for `mx.nd` and `mx.sym`."""
