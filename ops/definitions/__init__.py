"""One definition for each operator, in families. Importing a family registers it."""
