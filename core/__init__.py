"""Storage, layouts, programs and errors. Nothing here knows an operator."""
