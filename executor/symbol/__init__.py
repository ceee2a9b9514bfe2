"""`Symbol`, and the functions and scopes with which users make one."""
