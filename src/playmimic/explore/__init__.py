"""Go-Explore: keep an archive of situations, go back to one, play on from there, and repeat."""
