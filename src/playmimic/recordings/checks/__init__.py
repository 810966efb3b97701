"""What is wrong with a set of recordings, before any time is spent on training."""
