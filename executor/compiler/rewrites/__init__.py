"""Functions from a task and its producers to one task that does the work of several, or to None."""
