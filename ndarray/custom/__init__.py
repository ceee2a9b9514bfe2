"""Operators and gradients that users write in Python."""
