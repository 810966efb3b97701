"""`init`: from a game's folder to its game.toml and playmimic.toml."""
