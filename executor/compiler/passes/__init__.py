"""The passes from a symbol to steps, one to a file. None recurses on the depth of the graph."""
