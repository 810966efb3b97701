"""A ViZDoom deathmatch against its bots, and a scripted teacher that plays it."""
