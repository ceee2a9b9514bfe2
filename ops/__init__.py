"""Operator definitions, their kernels, and the lowering of one call to steps."""
