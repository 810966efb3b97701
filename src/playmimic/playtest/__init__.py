"""The steps of `playtest`, `replay` and `demo`."""
