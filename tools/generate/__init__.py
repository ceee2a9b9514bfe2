"""The files that follow from the operator definitions."""
