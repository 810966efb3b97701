"""How hard levels are, from many plays of each."""
