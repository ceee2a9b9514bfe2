"""From nodes to steps: the typed graph, and the passes over it."""
