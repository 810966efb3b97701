"""How a user's game is reached."""
