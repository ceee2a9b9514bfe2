"""Symbols, the passes that turn one into programs, and the executor that runs those."""
