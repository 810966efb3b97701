"""Games that are programs of their own, described by a TOML file."""
