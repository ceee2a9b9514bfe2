"""Commands for those who work on addback. Run one as `python -m tools.NAME`."""
