"""The nodes behind a symbol: how they are made, their JSON, and their shapes and dtypes."""
