"""Playing matches: the loop, and the worker processes that run it."""
