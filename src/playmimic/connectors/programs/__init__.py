"""What the connectors share: a TOML table, the program that it starts, and what that prints."""
