"""Searching a turn-based level, to say whether it can be won, how hard it is, and why."""
