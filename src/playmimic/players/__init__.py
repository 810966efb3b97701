"""Players that a command can name."""
