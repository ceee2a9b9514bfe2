"""One definition for each operator, in families. ops/catalog.py imports and so registers them."""
