"""Recording calls on a tape, and walking it backwards."""
