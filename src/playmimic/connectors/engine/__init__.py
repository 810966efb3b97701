"""A game whose engine speaks playmimic's lock-step protocol, of which the docs are the standard."""
