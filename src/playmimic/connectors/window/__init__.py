"""An unmodified program, seen through its window and played through its keys."""
