"""Whoever plays: a person, a script, a replay or a bot."""
