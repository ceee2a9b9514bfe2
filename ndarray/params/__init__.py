"""MXNet's `.params` files."""
