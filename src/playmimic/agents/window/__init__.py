"""The window in which a person plays, or watches. It belongs to the supervisor, not the game."""
