"""Writing recordings for other programs."""
